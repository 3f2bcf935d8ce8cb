package ship

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	"github.com/eksefs/pulumi-eksefs/sandbox/mountcheck"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

// example copies an example to a folder outside the checkout.
func example(t *testing.T, name string) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(inCheckout("examples", name))))
	return dir
}

func (u user) deploy(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	output := u.run(t, dir, program, args...)
	assert.Contains(t, output, "eksefs:index:")
	assert.NotRegexp(t, `warning:|error:`, output)
}

func (u user) upThrough(t *testing.T, dir, stack string, launch harness.Launcher) {
	t.Helper()
	u.deploy(t, dir, "pulumi", append([]string{"up", "--yes", "--skip-preview", "--show-sames", "--stack", stack}, harness.ServeExternal(t, launch)...)...)
}

func typeScriptExample(t *testing.T, name string) string {
	dir := example(t, name)
	// The lock file keeps npm to the versions that the project is tested with.
	copyInto(t, dir, inCheckout("tools/node/package-lock.json"))
	run(t, dir, "npm", "install", "--ignore-scripts", "--prefer-offline", "--no-audit", built(t, "dist", npmTarball))
	run(t, dir, "node_modules/.bin/tsc", "--noEmit")
	return dir
}

// The sandbox has no pulumi-eks plugin, so this example runs under Pulumi's mocks.
func TestNewClusterExampleNamesItsNodesAndWaitsForTheCluster(t *testing.T) {
	dir := typeScriptExample(t, "eks-ts")
	run(t, dir, "node_modules/.bin/tsc")
	copyInto(t, dir, "testdata/mocked_cluster.cjs")
	program := exec.CommandContext(t.Context(), "node", "mocked_cluster.cjs")
	program.Env = append(os.Environ(), `PULUMI_CONFIG={"eks:vpcId": "vpc-1", "eks:privateSubnetIds": "[\"subnet-1\"]"}`)
	var inputs map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(succeed(t, dir, program)), &inputs))

	assert.JSONEq(t, `{"clusterName": "new", "network": {"subnetIds": ["subnet-1"], "clientSecurityGroupIds": ["sg-nodes"]}}`, string(inputs[volumeToken]))
	assert.Contains(t, string(inputs["pulumi:providers:kubernetes"]), `"ready"`)
	assert.Contains(t, string(inputs["kubernetes:apps/v1:Deployment"]), `"claimName":"the-claim"`)
}

// deployFailover deploys the example's two roles in one region. tests/realnode has the whole drill.
func (u user) deployFailover(t *testing.T) {
	dir := typeScriptExample(t, "failover-ts")
	driver := u.Stack(t)
	driver.Up(func(p *harness.Program) { p.Driver("efs", nil) })
	t.Cleanup(func() { driver.Destroy() })
	output := func(name string) string {
		return strings.TrimSpace(u.run(t, dir, "pulumi", "stack", "output", "--stack", stackName(t), name))
	}
	u.newStack(t, dir)
	u.run(t, dir, "pulumi", "config", "set", "replicaRegion", sandbox.Region)
	u.upThrough(t, dir, stackName(t), u.TypeScriptProgram)
	require.NoError(t, u.Replicate(t.Context()))

	u.run(t, dir, "pulumi", "stack", "init", "standby")
	u.atEnd(t, dir, "pulumi", "destroy", "--yes", "--skip-preview", "--remove", "--stack", "standby")
	u.run(t, dir, "pulumi", "config", "set-all", "--plaintext", "clusterName="+sandbox.ClusterName, "--plaintext", "dnsSettleSeconds=0",
		"--plaintext", "claimName=copy", "--plaintext", "replicaId="+output("replicaFileSystemId"), "--plaintext", "standbyOf="+output("fileSystemArn"))
	u.upThrough(t, dir, "standby", u.TypeScriptProgram)
	assert.False(t, u.requireMounts(t, mountcheck.Request{Namespace: "default", Claim: "copy"}), "whether the standby can write")
}

func (u user) deployTypeScript(t *testing.T) {
	dir := typeScriptExample(t, "fargate-ts")
	u.newStack(t, dir)
	subnets, err := json.Marshal(slices.Collect(maps.Values(u.Front().Network().SubnetIDs)))
	require.NoError(t, err)
	u.run(t, dir, "pulumi", "config", "set", "privateSubnetIds", string(subnets))
	up := func(stack string) { u.upThrough(t, dir, stack, u.TypeScriptProgram) }
	up(stackName(t))
	u.requireWorking(t, sandbox.Fargate, 0)
	u.deployImport(t, dir, "typescript", "index.ts", up)
}

func (u user) deployPython(t *testing.T) {
	dir := example(t, "shared-python")
	copyInto(t, dir, "testdata/run_inline.py")
	run(t, dir, "python3", "-m", "venv", "--without-pip", "venv")
	run(t, dir, built(t, ".build/python/bin/pip"), "--python", "venv", "install", "--no-compile",
		"--constraint", inCheckout("tools/python/requirements.txt"), "--requirement", "requirements.txt", built(t, "dist", wheel))

	u.newStack(t, dir)
	up := func(stack string) {
		// This SDK cannot ask for --show-sames, so an update without changes lists no component.
		assert.NotRegexp(t, `warning:|error:`, u.run(t, dir, filepath.Join(dir, "venv/bin/python"), "run_inline.py", "shared", stack))
	}
	up(stackName(t))
	u.requireWorking(t, "", 1)
	u.deployImport(t, dir, "python", "__main__.py", up)
}

func (u user) deployGo(t *testing.T) {
	dir := example(t, "tenants-go")
	run(t, dir, "go", "mod", "edit", "-replace", module+"/sdk="+inCheckout("sdk"))
	tenants := filepath.Join(dir, "tenants")
	run(t, dir, "go", "build", "-ldflags=-s -w", "-o", tenants)

	u.atEnd(t, dir, tenants, "remove-platform")
	u.atEnd(t, dir, tenants, "remove", "blue")
	u.deploy(t, dir, tenants, "-cluster", sandbox.ClusterName, "-chart", u.Getenv("SANDBOX_CHART"), "-dns-settle-seconds", "0", "add", "red", "blue")
	u.run(t, dir, tenants, "remove", "red")
	u.requireWorking(t, "", 0)

	printed := filepath.Join(dir, "printed")
	write(t, filepath.Join(printed, "Pulumi.yaml"), "name: printed\nruntime: go\n")
	u.deployImport(t, printed, "go", "main.go", func(stack string) {
		run(t, printed, "go", "build", "-ldflags=-s -w", "-o", "program")
		u.upThrough(t, printed, stack, u.GoProgram(filepath.Join(printed, "program")))
	})
}

func (u user) deployDynamic(t *testing.T) {
	dir := example(t, "dynamic-yaml")
	u.newStack(t, dir)
	// The sandbox runs no pod, so the controller's part is played from here.
	provisioned := make(chan error, 1)
	go func() {
		provisioned <- wait.PollUntilContextCancel(t.Context(), time.Second, false, func(ctx context.Context) (bool, error) {
			claims, err := u.Kube.CoreV1().PersistentVolumeClaims("default").List(ctx, metav1.ListOptions{})
			if err != nil || len(claims.Items) == 0 {
				return false, err
			}
			return true, mountcheck.Provision(ctx, u.Env(), "default", claims.Items[0].Name)
		})
	}()
	u.run(t, dir, "pulumi", "up", "--yes", "--skip-preview")
	require.NoError(t, <-provisioned)
	u.requireWorking(t, sandbox.EC2, 0)
}

func clone(t *testing.T) string {
	dir := t.TempDir()
	run(t, "", "git", "clone", "--quiet", "--depth=1", "file://"+inCheckout(), dir)
	return dir
}

// deployFromSource builds the last commit as Pulumi's Go host does: `go build`, without flags, beside PulumiPlugin.yaml.
func (u user) deployFromSource(t *testing.T) {
	source := clone(t)
	var plugin struct{ Runtime string }
	require.NoError(t, yaml.UnmarshalStrict([]byte(read(t, filepath.Join(source, "PulumiPlugin.yaml"))), &plugin))
	require.Equal(t, "go", plugin.Runtime)
	run(t, source, "go", "build", "-o", "pulumi-resource-eksefs")
	u.installPlugin(t, filepath.Join(source, "pulumi-resource-eksefs"))

	dir := example(t, "quickstart-yaml")
	u.newStack(t, dir)
	u.deploy(t, dir, "pulumi", "up", "--yes", "--skip-preview")
	u.requireWorking(t, "", 0)
}

func (u user) runDemo(t *testing.T) {
	output := u.run(t, t.TempDir(), inCheckout("scripts/demo.sh"))
	assert.Regexp(t, `(?s)claimName.*fargate.*us-east-1c.*ec2.*us-east-1c.*4 of 4.*file system fs-\w+ and bound the claim default/data-`, output)
	assert.NotRegexp(t, `warning:|error:`, output)
}
