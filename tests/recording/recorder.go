package recording

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

// Recorder follows what its stack and its builder do. Nothing else may use the sandbox meanwhile.
type Recorder struct {
	Stack *harness.Stack
	Hand  *handmade.Builder

	world  *harness.World
	aws    *awsLog
	before []*unstructured.Unstructured
}

// Start creates an empty stack, and starts to record.
func Start(t testing.TB, world *harness.World, stackName string) *Recorder {
	t.Helper()
	r := &Recorder{Stack: world.NamedStack(t, stackName), Hand: world.ByHand(t), world: world, before: listObjects(t, world)}
	var address string
	r.aws, address = serveAWSLog(t, world.Front())
	r.Stack.Env, r.Hand.AWS.BaseEndpoint = []string{"AWS_ENDPOINT_URL=" + address}, &address
	return r
}

// Save writes the stack as it is now to a file.
func (r *Recorder) Save(t testing.TB, file string, fixtures map[string]string, pendingDeletions []string) {
	t.Helper()
	var exported struct{ Deployment apitype.DeploymentV3 }
	require.NoError(t, json.Unmarshal([]byte(r.Stack.CLI("stack", "export", "--show-secrets")), &exported))
	state := exported.Deployment.Resources
	for i := range state {
		state[i].SourcePosition, state[i].StackTrace, state[i].Created, state[i].Modified = "", nil, nil, nil
	}
	Recording{r.Stack.Name, fixtures, hashedEndpoints(t, state), pendingDeletions, r.aws.kept(), objectsSince(t, r.world, r.before), state}.save(t, r.world, file)
}
