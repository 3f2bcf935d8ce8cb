package mountcheck_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/sandbox/mountcheck"
)

func TestZoneWithoutATarget(t *testing.T) {
	b := withPlugin(t)
	fs := b.FileSystem(handmade.FileSystemSpec{Zones: []string{zoneA, zoneB}})
	claim := b.On(fs).Claim
	assert.Len(t, run(t, claim, writing).Failures(), 2)
	fails(t, claim, mountcheck.Request{Zone: zoneC}, mountcheck.LinkMountTarget, "no mount target in "+zoneC)

	passes(t, b.On(fs, handmade.WithMountOptions("az="+zoneA)).Claim, writing)
	passes(t, b.On(fs, handmade.WithAttribute("mounttargetip", fs.TargetIPs[zoneB])).Claim, writing)
	fails(t, b.On(fs, handmade.WithMountOptions("mounttargetip=10.0.99.1")).Claim, writing, mountcheck.LinkMountTarget, "10.0.99.1")
}

func TestSecurityGroups(t *testing.T) {
	b := withPlugin(t)
	admitting := func(sources ...string) handmade.Setup {
		return b.On(b.FileSystem(handmade.FileSystemSpec{Sources: sources}))
	}
	nodeGroup := b.SecurityGroup()
	setup := admitting(nodeGroup)
	b.AllowIngress(setup.FileSystem.SecurityGroupID, 443, b.Network.ClusterSecurityGroupID)
	fails(t, setup.Claim, writing, mountcheck.LinkIngress, b.Network.ClusterSecurityGroupID)

	box.Front().SetNodes(awsfront.Nodes{SecurityGroupIDs: []string{nodeGroup}})
	defer box.Front().SetNodes(awsfront.Nodes{})
	passes(t, setup.Claim, onEC2)
	fails(t, setup.Claim, onFargate, mountcheck.LinkIngress, "TCP 2049")

	byCIDR := admitting(awsfront.VpcCIDR).Claim
	passes(t, byCIDR, writing)
	assert.Len(t, run(t, admitting(b.PrefixList("10.0.0.0/19")).Claim, onFargate).Failures(), 1, "the list lacks the third subnet")

	b.RestrictEgress(nodeGroup, setup.FileSystem.SecurityGroupID)
	passes(t, setup.Claim, onEC2)
	fails(t, byCIDR, onEC2, mountcheck.LinkEgress, nodeGroup)
}

func TestDNS(t *testing.T) {
	b := withPlugin(t)
	claim := b.Healthy().Claim
	defer box.Front().SetDelays(awsfront.Delays{})
	box.Front().SetDelays(awsfront.Delays{MountTarget: time.Hour})
	fails(t, claim, writing, mountcheck.LinkMountTarget, "is creating")
	box.Front().SetDelays(awsfront.Delays{DNS: time.Hour})
	fails(t, claim, writing, mountcheck.LinkDNS, "too new")
	box.Front().SetDelays(awsfront.Delays{})

	b.DisableDNSHostnames()
	fails(t, claim, writing, mountcheck.LinkDNS, "enableDnsHostnames off")
	trust := b.TrustServiceAccount(handmade.DriverNamespace, handmade.NodeServiceAccount)
	b.AnnotateRole(handmade.NodeServiceAccount, b.Role(trust, "elasticfilesystem:DescribeMountTargets", "ec2:DescribeAvailabilityZones"))
	passes(t, claim, onEC2)
}

func TestTargetsInAnotherVPC(t *testing.T) {
	other := builder(t).OtherNetwork()
	setup := other.On(other.FileSystem(handmade.FileSystemSpec{Sources: []string{"0.0.0.0/0"}}))
	fails(t, setup.Claim, onFargate, mountcheck.LinkVPC, other.Network.VpcID)

	_, err := other.EKS().CreateCluster(t.Context(), &eks.CreateClusterInput{
		Name: &setup.Namespace, RoleArn: aws.String("arn:aws:iam::123456789012:role/cluster"),
		ResourcesVpcConfig: &ekstypes.VpcConfigRequest{SubnetIds: slices.Collect(maps.Values(other.Network.SubnetIDs))},
	})
	require.NoError(t, err)
	assert.Equal(t, setup.Namespace, passes(t, setup.Claim, onFargate).Cluster)
	fails(t, setup.Claim, mountcheck.Request{On: mountcheck.Fargate, Cluster: awsfront.ClusterName}, mountcheck.LinkVPC, other.Network.VpcID)
}

func TestInTreeNFSWorksOnEC2WithoutTheDriver(t *testing.T) {
	b := builder(t)
	fs, namespace := b.FileSystem(handmade.FileSystemSpec{}), b.Namespace()
	for _, server := range []string{fs.ID + ".efs.us-east-1.amazonaws.com", fs.TargetIPs[zoneA]} {
		claim := b.BoundClaim(namespace, "", handmade.InTreeNFS(server))
		passes(t, claim, mountcheck.Request{On: mountcheck.EC2})
		fails(t, claim, onFargate, mountcheck.LinkVolume, "in-tree")
	}
}
