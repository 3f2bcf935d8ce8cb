package integration

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
	"github.com/eksefs/pulumi-eksefs/sandbox/mountcheck"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

// dnsLag is just under the 90 seconds that AWS says to allow, and that the package waits by default.
const dnsLag = 85 * time.Second

// TestEachCompute runs the smallest program on each kind of cluster, and then what else needs a cluster without a driver.
func TestEachCompute(t *testing.T) {
	t.Parallel()
	// Each spends most of its time in the DNS wait, so they overlap whatever -parallel says.
	var group sync.WaitGroup
	defer group.Wait()
	for _, cluster := range []struct {
		compute string
		kinds   []string
		more    func(*testing.T, *harness.World)
	}{
		{sandbox.Fargate, []string{mountcheck.Fargate}, testFargateOnly},
		{sandbox.EC2, []string{mountcheck.EC2}, testPartitions},
		{sandbox.Mixed, []string{mountcheck.Fargate, mountcheck.EC2}, testBareCluster},
	} {
		group.Go(func() {
			t.Run(cluster.compute, func(t *testing.T) {
				world := harness.Start(t, sandbox.Options{Compute: cluster.compute})
				step(t, "smallest program", func(t *testing.T) { testSmallestProgram(t, world, cluster.kinds) })
				cluster.more(t, world)
			})
		})
	}
}

func smallestProgram(world *harness.World, onClaim func(name string)) func(*program) {
	return func(p *program) {
		driver := p.Component("EfsCsiInstall", "efs", inputs{"clusterName": sandbox.ClusterName, "chart": world.Getenv("SANDBOX_CHART")})
		data := p.Component("EksEfsVolume", "data", inputs{"clusterName": sandbox.ClusterName})
		p.Export("claim", data.ClaimName.ApplyT(func(name string) string { onClaim(name); return name }))
		p.Workload("app", []*harness.Component{data}, after(driver))
	}
}

func testSmallestProgram(t *testing.T, world *harness.World, kinds []string) {
	stack := world.Stack(t)
	world.DelayAPI(20 * time.Second)
	world.Front().SetDelays(awsfront.Delays{DNS: dnsLag})
	var atOnce mountcheck.Verdict
	var checkErr error
	first := stack.Up(smallestProgram(world, func(claim string) {
		atOnce, checkErr = world.Mount(t.Context(), mountcheck.Request{Namespace: "default", Claim: claim, Write: true})
	}))
	assertQuiet(t, first)
	data, uid := first.Of("data"), csiDriverUID(t, world)

	require.NoError(t, checkErr)
	assert.True(t, atOnce.OK, "when claimName resolves: %s", atOnce)
	var everywhere []string
	for _, kind := range kinds {
		everywhere = append(everywhere, kind+" "+zoneA, kind+" "+zoneB, kind+" "+zoneC)
	}
	assert.ElementsMatch(t, everywhere, places(atOnce))
	world.Front().SetDelays(awsfront.Delays{DNS: time.Hour})
	assertFailsEverywhere(t, world, writeTo(data), mountcheck.LinkDNS)
	world.Front().SetDelays(awsfront.Delays{})

	ofPod := requirePasses(t, world, writeTo(data))
	assert.NotEmpty(t, ofPod.Pod)
	assert.False(t, ofPod.Chowns(), "the pod's fsGroup must not make kubelet walk the tree")
	assertDefaultOutputs(t, world, first)
	assertNoTracesOfThePlugin(t, stack)

	stack.RequireSettled(smallestProgram(world, func(string) {}))
	assertQuiet(t, stack.Refresh("--expect-no-changes", "--diff"))
	assertDestroysInOrder(t, world, stack, data)
	assert.Equal(t, uid, csiDriverUID(t, world))
}

func assertDefaultOutputs(t *testing.T, world *harness.World, result harness.Result) {
	data := result.Of("data")
	fs := liveFileSystem(t, world, data.Text("fileSystemId"))
	assert.True(t, *fs.Encrypted)
	assert.EqualValues(t, "elastic", fs.ThroughputMode)
	points, targets, volume := liveAccessPoints(t, world, *fs.FileSystemId), liveTargets(t, world, *fs.FileSystemId), liveVolume(t, world, data)
	require.Len(t, points, 1)
	assert.Equal(t, harness.Outputs{
		"claimName": volume.Spec.ClaimRef.Name, "namespace": "default", "volumeName": volume.Name,
		"volumeHandle": *fs.FileSystemId + "::" + *points[0].AccessPointId,
		"fileSystemId": *fs.FileSystemId, "fileSystemArn": *fs.FileSystemArn,
		"accessPointId": *points[0].AccessPointId, "accessPointArn": *points[0].AccessPointArn,
		"path": "/data", "uid": 1000.0, "gid": 1000.0, "readOnly": false, "manifests": "",
		"securityGroupId": targetGroup(t, world, *fs.FileSystemId), "mountTargetIds": targets,
		"mountTargetIps": liveAddresses(t, world, *fs.FileSystemId), "replicaFileSystemId": "",
	}, data)
	assert.Equal(t, data.Text("volumeHandle"), volume.Spec.CSI.VolumeHandle)

	plugin, err := world.Kube.AppsV1().DaemonSets("kube-system").Get(t.Context(), "efs-csi-node", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, harness.Outputs{
		"driverName": "efs.csi.aws.com", "releaseName": plugin.Annotations["meta.helm.sh/release-name"], "namespace": "kube-system",
		"version": chartVersion(t, world), "controllerRoleArn": "", "nodeRoleArn": "",
	}, result.Of("efs"))
}

func assertNoTracesOfThePlugin(t *testing.T, stack *harness.Stack) {
	for _, resource := range stack.Resources() {
		if strings.Contains(string(resource.URN), "eksefs:index:") {
			assert.LessOrEqual(t, len(resource.StackTrace), 2, "%s has more frames than a new goroutine", resource.URN)
		}
	}
}

func assertDestroysInOrder(t *testing.T, world *harness.World, stack *harness.Stack, data harness.Outputs) {
	defer world.Front().Hook(awsfront.Before, func(call awsfront.Call) {
		if !call.Is("DeleteMountTarget") {
			return
		}
		pods, err := world.Kube.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{})
		if assert.NoError(t, err) {
			assert.Empty(t, pods.Items, "a pod outlived a mount target")
		}
	})()
	destroyed := stack.Destroy()
	assertQuiet(t, destroyed)
	for _, ordered := range [][]string{{"Deployment", "PersistentVolumeClaim", "PersistentVolume", "MountTarget"}, {"Deployment", "Release"}} {
		var kinds []string
		for _, deleted := range destroyed.Steps {
			if kind := deleted.Type[strings.LastIndex(deleted.Type, ":")+1:]; slices.Contains(ordered, kind) {
				kinds = append(kinds, kind)
			}
		}
		assert.Equal(t, ordered, slices.Compact(kinds))
	}

	id := data.Text("fileSystemId")
	assert.Contains(t, destroyed.Text, id+" is retained")
	assert.Empty(t, liveTargets(t, world, id))
	backups, err := efsOf(world).DescribeBackupPolicy(t.Context(), &efs.DescribeBackupPolicyInput{FileSystemId: &id})
	require.NoError(t, err)
	assert.EqualValues(t, "ENABLED", backups.BackupPolicy.Status)
	_, err = efsOf(world).DescribeFileSystemPolicy(t.Context(), &efs.DescribeFileSystemPolicyInput{FileSystemId: &id})
	assert.NoError(t, err, "a retained file system keeps its policy")
}
