package integration

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

const (
	zoneA = sandbox.Region + "a"
	zoneB = sandbox.Region + "b"
	zoneC = sandbox.Region + "c"

	clusterRoleARN = "arn:aws:iam::" + awsfront.AccountID + ":role/sandbox-cluster"
)

func seededSubnets(world *harness.World) []string {
	return slices.Sorted(maps.Values(world.Front().Network().SubnetIDs))
}

// vpcByHand creates a VPC with one subnet, which it returns.
func vpcByHand(t *testing.T, config aws.Config, dnsHostnames bool) string {
	t.Helper()
	client := ec2.NewFromConfig(config)
	vpc, err := client.CreateVpc(t.Context(), &ec2.CreateVpcInput{CidrBlock: new("10.7.0.0/16")})
	require.NoError(t, err)
	_, err = client.ModifyVpcAttribute(t.Context(), &ec2.ModifyVpcAttributeInput{
		VpcId: vpc.Vpc.VpcId, EnableDnsHostnames: &ec2types.AttributeBooleanValue{Value: &dnsHostnames},
	})
	require.NoError(t, err)
	subnet, err := client.CreateSubnet(t.Context(), &ec2.CreateSubnetInput{
		VpcId: vpc.Vpc.VpcId, CidrBlock: new("10.7.0.0/24"), AvailabilityZone: new(config.Region + "a"),
	})
	require.NoError(t, err)
	return *subnet.Subnet.SubnetId
}

// clusterByHand creates an EKS cluster without an OIDC provider.
func clusterByHand(t *testing.T, config aws.Config, name string, subnetIDs ...string) *ekstypes.Cluster {
	t.Helper()
	created, err := eks.NewFromConfig(config).CreateCluster(t.Context(), &eks.CreateClusterInput{
		Name: &name, RoleArn: new(clusterRoleARN), ResourcesVpcConfig: &ekstypes.VpcConfigRequest{SubnetIds: subnetIDs},
	})
	require.NoError(t, err)
	return created.Cluster
}

type eksCluster struct {
	pulumi.CustomResourceState
	Name       pulumi.StringOutput `pulumi:"name"`
	Identities pulumi.ArrayOutput  `pulumi:"identities"`
}

func registerCluster(p *program, name string, subnetIDs pulumi.StringArrayInput) *eksCluster {
	var cluster eksCluster
	err := p.RegisterResource("aws:eks/cluster:Cluster", name, pulumi.Map{
		"name": pulumi.String(name), "roleArn": pulumi.String(clusterRoleARN), "vpcConfig": pulumi.Map{"subnetIds": subnetIDs},
	}, &cluster)
	if err != nil {
		panic(err)
	}
	return &cluster
}

func (c *eksCluster) issuer() pulumi.Output {
	return c.Identities.ApplyT(func(identities []any) string {
		return identities[0].(object)["oidcs"].([]any)[0].(object)["issuer"].(string)
	})
}

func registerOIDCProvider(p *program, issuer any, options ...pulumi.ResourceOption) *harness.Custom {
	return p.Custom("aws:iam/openIdConnectProvider:OpenIdConnectProvider", "oidc", inputs{
		"url": issuer, "clientIdLists": []any{"sts.amazonaws.com"}, "thumbprintLists": []any{strings.Repeat("0", 40)},
	}, options...)
}

// registerSubnets registers a VPC, and a subnet in each of the zones.
func registerSubnets(p *program, zones ...string) (ids pulumi.StringArray) {
	vpc := p.Custom("aws:ec2/vpc:Vpc", "vpc", inputs{"cidrBlock": "10.8.0.0/16", "enableDnsHostnames": true})
	for i, zone := range zones {
		subnet := p.Custom("aws:ec2/subnet:Subnet", fmt.Sprint("subnet-", i),
			inputs{"vpcId": vpc.ID(), "availabilityZone": zone, "cidrBlock": fmt.Sprintf("10.8.%d.0/24", i)})
		ids = append(ids, subnet.ID().ToStringOutput())
	}
	return ids
}

// kubeconfigOf returns a kubeconfig that signs in to the cluster, with more arguments for `aws eks get-token`.
func kubeconfigOf(t *testing.T, world *harness.World, cluster string, tokenArgs ...string) string {
	t.Helper()
	config, err := clientcmd.LoadFromFile(world.Getenv("KUBECONFIG"))
	require.NoError(t, err)
	for _, user := range config.AuthInfos {
		user.Exec.Args = append([]string{"eks", "get-token", "--cluster-name", cluster, "--region", sandbox.Region}, tokenArgs...)
	}
	text, err := clientcmd.Write(*config)
	require.NoError(t, err)
	return string(text)
}
