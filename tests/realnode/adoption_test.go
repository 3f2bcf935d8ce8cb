package realnode

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

// appender is a pod that appends the next number to a file every 100 ms, until it finds a file named stop.
type appender struct {
	node
	claim handmade.Claim
	pod   string
}

func (n node) startAppender(claim handmade.Claim) appender {
	a := appender{n, claim, n.start(claim, `i=0; until [ -e /data/stop ]; do i=$((i+1)); echo $i >>/data/lines; sleep 0.1; done; echo $i`)}
	a.await(corev1.PodRunning)
	return a
}

func (a appender) await(phase corev1.PodPhase) (pod *corev1.Pod) {
	a.t.Helper()
	require.EventuallyWithT(a.t, func(c *assert.CollectT) {
		var err error
		pod, err = a.Kube.CoreV1().Pods(a.claim.Namespace).Get(a.t.Context(), a.pod, metav1.GetOptions{})
		require.NoError(c, err)
		require.Equal(c, phase, pod.Status.Phase)
	}, patience, pause)
	return pod
}

// requireUndisturbed stops the pod, and compares the file with what the pod has counted.
func (a appender) requireUndisturbed() {
	a.t.Helper()
	a.await(corev1.PodRunning)
	a.run(a.claim, "touch /data/stop")
	assert.Zero(a.t, a.await(corev1.PodSucceeded).Status.ContainerStatuses[0].RestartCount)
	counted, err := a.Kube.CoreV1().Pods(a.claim.Namespace).GetLogs(a.pod, &corev1.PodLogOptions{}).DoRaw(a.t.Context())
	require.NoError(a.t, err)
	lines := strings.Fields(a.run(a.claim, "cat /data/lines"))
	require.Equal(a.t, strings.TrimSpace(string(counted)), strconv.Itoa(len(lines)))
	for i, line := range lines {
		require.Equal(a.t, strconv.Itoa(i+1), line)
	}
}

func requireNoChange(stack *harness.Stack, deployed func(*program)) {
	stack.Refresh("--expect-no-changes")
	stack.RequireSettled(deployed)
}

func TestTakingOverUnderAPod(t *testing.T) {
	requireSupport(t)
	t.Parallel()
	world := harness.Start(t, sandbox.Options{Compute: sandbox.EC2, RealNode: true})
	n := node{world, t, world.ByHand(t)}
	values := inputs{"node": inputs{"logLevel": 4}}
	n.Stack(t).Up(func(p *program) {
		p.Custom("kubernetes:helm.sh/v3:Release", "by-hand", inputs{
			"name": "storage", "namespace": handmade.DriverNamespace, "chart": n.Getenv("SANDBOX_CHART"),
			"values": values.With(inputs{"controller": inputs{"create": false}}),
		})
	})
	csiDriver := func() any {
		driver, err := n.Kube.StorageV1().CSIDrivers().Get(t.Context(), handmade.DriverName, metav1.GetOptions{})
		require.NoError(t, err)
		return driver.UID
	}
	fs := n.hand.FileSystem(handmade.FileSystemSpec{})
	point, driverUID := n.hand.AccessPoint(fs.ID), csiDriver()
	claim := n.hand.BoundClaim(n.hand.Namespace(), point.Handle)
	bound, err := n.Kube.CoreV1().PersistentVolumeClaims(claim.Namespace).Get(t.Context(), claim.Name, metav1.GetOptions{})
	require.NoError(t, err)
	writer := n.startAppender(claim)
	n.Front().ResetCalls()

	stack, release := n.Stack(t), inputs{"releaseName": "storage", "adopt": true}
	assert.Contains(t, stack.Try("preview", func(p *program) { p.Driver("efs", release) }).RequireRefused(t, "adoption-mismatch").Text, "node.logLevel")
	adopted := func(p *program) {
		driver := p.Driver("efs", release.With(inputs{"values": values}))
		shared := p.FileSystem("shared", inputs{"attachFileSystemId": fs.ID, "adopt": true})
		p.Volume("data", inputs{
			"namespace": claim.Namespace, "claimName": claim.Name, "adopt": true,
			"fileSystemId": shared.FileSystemID, "accessPointId": point.ID, "volumeName": bound.Spec.VolumeName,
		}, pulumi.DependsOn([]pulumi.Resource{driver}))
	}
	stack.Env = append(stack.Env, "PULUMI_EXPERIMENTAL=true")
	announced := stack.Preview(adopted, "--save-plan", "plan.json").RequireQuiet(t)
	assert.Empty(t, announced.Destructive())
	for _, what := range []string{"the Helm release", fs.ID, "the claim"} {
		assert.Contains(t, announced.Text, "This takes over "+what)
	}
	assert.Empty(t, stack.Up(adopted, "--plan", "plan.json").RequireQuiet(t).Destructive())
	requireNoChange(stack, adopted)
	assert.Equal(t, driverUID, csiDriver())
	writer.requireUndisturbed()

	handOver(t, n)
	assert.Empty(t, n.Front().Calls().Matching("DeleteMountTarget"))
}

// handOver moves a volume's own file system to a standalone component.
func handOver(t *testing.T, n node) {
	stack, volume := n.Stack(t), inputs{"namespace": n.hand.Namespace(), "path": "/data"}
	before := stack.Up(func(p *program) { p.Volume("data", volume) }).Of("data")
	writer := n.startAppender(claimOf(before))

	nested := pulumi.URN("urn:pulumi:" + stack.Name + "::" + harness.Project + "::eksefs:index:EksEfsVolume$eksefs:index:EksEfsFileSystem::data")
	grown := func(p *program) {
		shared := p.FileSystem("shared", nil, pulumi.Aliases([]pulumi.Alias{{URN: nested}}))
		p.Volume("data", volume.With(inputs{"fileSystemId": shared.FileSystemID}))
	}
	previewed, result := stack.Preview(grown).RequireQuiet(t), stack.Up(grown).RequireQuiet(t)
	assert.Empty(t, slices.Concat(previewed.Destructive(), result.Destructive()), previewed.Text+result.Text)
	assert.Equal(t, before["mountTargetIds"], result.Of("shared")["mountTargetIds"])
	assert.Equal(t, claimOf(before), claimOf(result.Of("data")))
	requireNoChange(stack, grown)
	writer.requireUndisturbed()
}
