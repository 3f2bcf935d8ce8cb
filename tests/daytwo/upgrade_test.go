package daytwo

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/eksefs/pulumi-eksefs/internal/version"
	"github.com/eksefs/pulumi-eksefs/sandbox"
	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

// recordedState is the state of upgradedProgram as this version's release left it. Earlier releases' are beside it.
// Its secrets are in plain text, as they hold only sandbox values, and what differs between sandboxes is a placeholder.
const recordedState = "testdata/deployed_" + version.Version + ".json"

func upgradedProgram(p *harness.Program) {
	driver := p.Driver("efs", Inputs{"dynamicProvisioning": true, "iamMounts": true})
	afterDriver := pulumi.DependsOn([]pulumi.Resource{driver})
	p.Volume("data", Inputs{"mountOptions": []any{"noatime"}, "network": Inputs{"clientCidrs": []any{"10.1.0.0/16"}}}, afterDriver)
	p.Volume("fixed", Inputs{"claimName": "uploads"}, afterDriver)
	p.StorageClass("class", Inputs{"fileSystemId": p.FileSystem("shared", nil).FileSystemID}, afterDriver)
}

// localValues maps each placeholder to its value in one sandbox and stack.
func localValues(t *testing.T, world *harness.World, stack *harness.Stack, sharedFileSystemID string) map[string]string {
	t.Helper()
	hand := world.ByHand(t)
	described, err := hand.EKS().DescribeCluster(t.Context(), &eks.DescribeClusterInput{Name: new(sandbox.ClusterName)})
	require.NoError(t, err)
	cluster := described.Cluster
	// The product's hash is written out again, so that a change to it shows as a replaced provider.
	identifier := sha256.Sum256([]byte(*cluster.Arn + "\x00" + *cluster.Endpoint))
	values := map[string]string{
		"@VPC@": hand.Network.VpcID, "@CLUSTER_GROUP@": hand.Network.ClusterSecurityGroupID,
		"@ENDPOINT@": *cluster.Endpoint, "@AUTHORITY@": *cluster.CertificateAuthority.Data,
		"@ISSUER@":             strings.TrimPrefix(*cluster.Identity.Oidc.Issuer, "https://"),
		"@CLUSTER_IDENTIFIER@": fmt.Sprintf("%.5x", identifier),
		"@CHART@":              world.Getenv("SANDBOX_CHART"), "@SHARED_FILE_SYSTEM@": sharedFileSystemID,
		"urn:pulumi:@STACK@::": "urn:pulumi:" + stack.Name + "::",
	}
	for _, separator := range []string{"/", "-"} {
		values[harness.Project+separator+"@STACK@"] = harness.Project + separator + stack.Name
	}
	for zone, id := range hand.Network.SubnetIDs {
		values["@SUBNET_"+zone+"@"] = id
	}
	return values
}

func record(t *testing.T) {
	t.Helper()
	world := harness.Start(t, sandbox.Options{Compute: sandbox.EC2})
	stack := world.Stack(t)
	shared := stack.Up(upgradedProgram).RequireQuiet(t).Of("shared").Text("fileSystemId")

	var exported struct{ Deployment apitype.DeploymentV3 }
	require.NoError(t, json.Unmarshal([]byte(stack.CLI("stack", "export", "--show-secrets")), &exported))
	resources := exported.Deployment.Resources
	for i := range resources {
		resources[i].SourcePosition, resources[i].StackTrace, resources[i].Created, resources[i].Modified = "", nil, nil, nil
	}
	encoded, err := json.MarshalIndent(resources, "", " ")
	require.NoError(t, err)
	text := string(encoded) + "\n"
	for placeholder, value := range localValues(t, world, stack, shared) {
		text = strings.ReplaceAll(text, value, placeholder)
	}
	for _, local := range []string{harness.Root(), world.Dir(), "127.0.0.1"} {
		require.NotContains(t, text, local)
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(recordedState), 0o750))
	require.NoError(t, os.WriteFile(recordedState, []byte(text), 0o600))
}

// previewFrom previews the program on a new stack with the recorded resources. A preview does not read them, but it
// does look up the class's file system, so that one is made by hand.
func previewFrom(t *testing.T, recorded string) harness.Result {
	t.Helper()
	world := harness.Shared(t)
	stack := world.Stack(t)
	for placeholder, value := range localValues(t, world, stack, world.ByHand(t).FileSystem(handmade.FileSystemSpec{}).ID) {
		recorded = strings.ReplaceAll(recorded, placeholder, value)
	}
	var settings struct{ EncryptionSalt string }
	require.NoError(t, yaml.Unmarshal(must(os.ReadFile(filepath.Join(stack.Dir, "Pulumi."+stack.Name+".yaml")))(t), &settings))
	const export = `{"version": 3, "deployment": {"secrets_providers": {"type": "passphrase", "state": {"salt": %q}}, "resources": %s}}`
	file := filepath.Join(stack.Dir, "state.json")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, export, settings.EncryptionSalt, recorded), 0o600))
	stack.CLI("stack", "import", "--file", file)
	return stack.Preview(upgradedProgram)
}

func TestUpgradeReplacesNothing(t *testing.T) {
	t.Parallel()
	if *recordState {
		record(t)
	}
	for _, release := range must(filepath.Glob("testdata/deployed_*.json"))(t) {
		t.Run(filepath.Base(release), func(t *testing.T) {
			result := previewFrom(t, string(must(os.ReadFile(release))(t))).RequireQuiet(t)
			require.Empty(t, result.Destructive(), result.Text)
			require.Empty(t, result.StepsOn(":FileSystem"), result.Text)
		})
	}

	t.Run("unless a child's name or a name's hash has changed", func(t *testing.T) {
		former := strings.ReplaceAll(string(must(os.ReadFile(recordedState))(t)), "::fixed-file-system", "::fixed-storage")
		former = regexp.MustCompile(`\bdata-[0-9a-f]{10}\b`).ReplaceAllString(former, "data-0000000000")
		result := previewFrom(t, former)
		require.Contains(t, result.StepsOn(":FileSystem"), apitype.OpDelete, result.Text)
		require.Contains(t, result.StepsOn(":PersistentVolumeClaim"), apitype.OpReplace, result.Text)
	})
}
