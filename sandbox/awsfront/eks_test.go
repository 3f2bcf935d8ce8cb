package awsfront_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
)

var seededCluster = aws.String(awsfront.ClusterName)

func TestSeededCluster(t *testing.T) {
	out, err := eksAPI().DescribeCluster(t.Context(), &eks.DescribeClusterInput{Name: seededCluster})
	require.NoError(t, err)
	cluster, network := out.Cluster, front.Network()
	assert.Equal(t, endpoint, *cluster.Endpoint)
	assert.Equal(t, "cGVt", *cluster.CertificateAuthority.Data)
	assert.Equal(t, network.VpcID, *cluster.ResourcesVpcConfig.VpcId)
	assert.Equal(t, network.ClusterSecurityGroupID, *cluster.ResourcesVpcConfig.ClusterSecurityGroupId)
	assert.Len(t, cluster.ResourcesVpcConfig.SubnetIds, 3)

	provider := "arn:aws:iam::123456789012:oidc-provider/" + strings.TrimPrefix(*cluster.Identity.Oidc.Issuer, "https://")
	_, err = iamAPI().GetOpenIDConnectProvider(t.Context(), &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &provider})
	assert.NoError(t, err)
}

func TestClustersInOtherPartitions(t *testing.T) {
	for region, partition := range map[string]string{"cn-north-1": "aws-cn", "us-gov-west-1": "aws-us-gov"} {
		config := awsfront.UnobservedConfig(front.URL(), region)
		network, clusters := ec2.NewFromConfig(config), eks.NewFromConfig(config)
		vpc, err := network.CreateVpc(t.Context(), &ec2.CreateVpcInput{CidrBlock: aws.String("10.1.0.0/16")})
		require.NoError(t, err)
		subnet, err := network.CreateSubnet(t.Context(), &ec2.CreateSubnetInput{VpcId: vpc.Vpc.VpcId, CidrBlock: aws.String("10.1.0.0/24")})
		require.NoError(t, err)
		in := &eks.CreateClusterInput{
			Name: seededCluster, RoleArn: aws.String("arn:" + partition + ":iam::123456789012:role/cluster"), ClientRequestToken: aws.String(rand.Text()),
			ResourcesVpcConfig: &types.VpcConfigRequest{SubnetIds: []string{*subnet.Subnet.SubnetId}},
		}
		created, err := clusters.CreateCluster(t.Context(), in)
		require.NoError(t, err)
		assert.Contains(t, *created.Cluster.Arn, "arn:"+partition+":eks:"+region)
		assert.Equal(t, endpoint, *created.Cluster.Endpoint)
		_, err = clusters.CreateCluster(t.Context(), in)
		require.NoError(t, err, "a retry is idempotent")

		group := &ec2.DescribeSecurityGroupsInput{GroupIds: []string{*created.Cluster.ResourcesVpcConfig.ClusterSecurityGroupId}}
		_, err = network.DescribeSecurityGroups(t.Context(), group)
		require.NoError(t, err)
		_, err = clusters.DeleteCluster(t.Context(), &eks.DeleteClusterInput{Name: in.Name})
		require.NoError(t, err)
		_, err = network.DescribeSecurityGroups(t.Context(), group)
		assertCode(t, "InvalidGroup.NotFound", err)
	}
}

func TestAddonLifeCycle(t *testing.T) {
	events := make(chan awsfront.AddonEvent, 100)
	front.OnAddon(func(event awsfront.AddonEvent) { events <- event })
	name := aws.String("aws-efs-csi-driver")
	in := &eks.CreateAddonInput{ClusterName: seededCluster, AddonName: name, ServiceAccountRoleArn: aws.String(someRole), ClientRequestToken: aws.String(rand.Text())}
	created, err := eksAPI().CreateAddon(t.Context(), in)
	require.NoError(t, err)
	_, err = eksAPI().CreateAddon(t.Context(), in)
	require.NoError(t, err, "a retry is idempotent")
	_, err = eksAPI().CreateAddon(t.Context(), &eks.CreateAddonInput{ClusterName: seededCluster, AddonName: name})
	assertCode(t, "ResourceInUseException", err)

	updated, err := eksAPI().UpdateAddon(t.Context(), &eks.UpdateAddonInput{ClusterName: seededCluster, AddonName: name, ConfigurationValues: aws.String(`{"a":1}`)})
	require.NoError(t, err)
	update, err := eksAPI().DescribeUpdate(t.Context(), &eks.DescribeUpdateInput{Name: seededCluster, UpdateId: updated.Update.Id})
	require.NoError(t, err)
	assert.Equal(t, types.UpdateStatusSuccessful, update.Update.Status)
	_, err = eksAPI().TagResource(t.Context(), &eks.TagResourceInput{ResourceArn: created.Addon.AddonArn, Tags: map[string]string{"a": "1", "b": "2"}})
	require.NoError(t, err)
	_, err = eksAPI().UntagResource(t.Context(), &eks.UntagResourceInput{ResourceArn: created.Addon.AddonArn, TagKeys: []string{"a"}})
	require.NoError(t, err)
	described, err := eksAPI().DescribeAddon(t.Context(), &eks.DescribeAddonInput{ClusterName: seededCluster, AddonName: name})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"b": "2"}, described.Addon.Tags)

	_, err = eksAPI().DeleteAddon(t.Context(), &eks.DeleteAddonInput{ClusterName: seededCluster, AddonName: name, Preserve: true})
	require.NoError(t, err)
	_, err = eksAPI().DescribeAddon(t.Context(), &eks.DescribeAddonInput{ClusterName: seededCluster, AddonName: name})
	assertCode(t, "ResourceNotFoundException", err)

	require.Len(t, events, 3)
	want := awsfront.AddonEvent{Name: *name, Cluster: *seededCluster, Version: *created.Addon.AddonVersion, ServiceAccountRoleARN: someRole}
	assert.Equal(t, want, <-events)
	want.ConfigurationValues = `{"a":1}`
	assert.Equal(t, want, <-events)
	want.Deleted, want.Preserve = true, true
	assert.Equal(t, want, <-events)
}

func TestPodIdentityAssociations(t *testing.T) {
	in := eks.CreatePodIdentityAssociationInput{
		ClusterName: seededCluster, Namespace: aws.String("kube-system"), ServiceAccount: aws.String("sa"), RoleArn: aws.String(someRole),
		ClientRequestToken: aws.String(rand.Text()),
	}
	created, err := eksAPI().CreatePodIdentityAssociation(t.Context(), &in)
	require.NoError(t, err)
	id := created.Association.AssociationId
	retried, err := eksAPI().CreatePodIdentityAssociation(t.Context(), &in)
	require.NoError(t, err)
	assert.Equal(t, id, retried.Association.AssociationId)
	in.ClientRequestToken = nil
	_, err = eksAPI().CreatePodIdentityAssociation(t.Context(), &in)
	assertCode(t, "ResourceInUseException", err)

	updated, err := eksAPI().UpdatePodIdentityAssociation(t.Context(), &eks.UpdatePodIdentityAssociationInput{
		ClusterName: seededCluster, AssociationId: id, RoleArn: aws.String(someRole + "2"),
	})
	require.NoError(t, err)
	assert.Equal(t, someRole+"2", *updated.Association.RoleArn)
	_, err = eksAPI().DeletePodIdentityAssociation(t.Context(), &eks.DeletePodIdentityAssociationInput{ClusterName: seededCluster, AssociationId: id})
	require.NoError(t, err)
	_, err = eksAPI().DescribePodIdentityAssociation(t.Context(), &eks.DescribePodIdentityAssociationInput{ClusterName: seededCluster, AssociationId: id})
	assertCode(t, "ResourceNotFoundException", err)
}
