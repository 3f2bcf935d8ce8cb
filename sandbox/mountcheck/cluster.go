package mountcheck

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
)

// eksCluster is where the pods are, as AWS sees it.
type eksCluster struct {
	name, arn, issuer, vpcID, securityGroupID string
	// zones are those of the cluster's own subnets.
	zones []string
	// ranges holds, for each zone of the VPC, the addresses that a pod or node there may have.
	ranges map[string][]netip.Prefix
	nodes  awsfront.Nodes
}

// chooseCluster follows the rule of Request.Cluster.
func (a *account) chooseCluster(name, fileSystemID string) (eksCluster, error) {
	chosen, err := a.cluster(cmp.Or(name, awsfront.ClusterName))
	if err != nil || name != "" || fileSystemID == "" {
		return chosen, err
	}
	fs, err := a.fileSystem(fileSystemID)
	if is[*brokenLink](err) || err == nil && (len(fs.targets) == 0 || *fs.targets[0].VpcId == chosen.vpcID) {
		return chosen, nil
	}
	if err != nil {
		return chosen, err
	}
	list, err := eks.NewFromConfig(a.AWS).ListClusters(a.ctx, &eks.ListClustersInput{})
	if err != nil {
		return chosen, err
	}
	var neighbours []eksCluster
	for _, name := range list.Clusters {
		other, err := a.cluster(name)
		if err != nil {
			return chosen, err
		}
		if other.vpcID == *fs.targets[0].VpcId {
			neighbours = append(neighbours, other)
		}
	}
	if len(neighbours) == 1 {
		return neighbours[0], nil
	}
	return chosen, nil
}

func (a *account) cluster(name string) (eksCluster, error) {
	out, err := eks.NewFromConfig(a.AWS).DescribeCluster(a.ctx, &eks.DescribeClusterInput{Name: &name})
	if err != nil {
		return eksCluster{}, fmt.Errorf("describing the cluster %s: %w", name, err)
	}
	network := out.Cluster.ResourcesVpcConfig
	c := eksCluster{
		name: name, arn: *out.Cluster.Arn, issuer: *out.Cluster.Identity.Oidc.Issuer,
		vpcID: *network.VpcId, securityGroupID: *network.ClusterSecurityGroupId, ranges: map[string][]netip.Prefix{},
	}
	subnets, err := a.ec2().DescribeSubnets(a.ctx, &ec2.DescribeSubnetsInput{Filters: inVPC(c.vpcID)})
	if err != nil {
		return c, err
	}
	// A zone's other subnets count only if the cluster has none there.
	for _, own := range []bool{true, false} {
		for _, subnet := range subnets.Subnets {
			zone := *subnet.AvailabilityZone
			if slices.Contains(network.SubnetIds, *subnet.SubnetId) != own || !own && slices.Contains(c.zones, zone) {
				continue
			}
			prefix, err := netip.ParsePrefix(*subnet.CidrBlock)
			if err != nil {
				return c, err
			}
			if c.ranges[zone] = append(c.ranges[zone], prefix); own {
				c.zones = append(c.zones, zone)
			}
		}
	}
	if len(c.zones) == 0 {
		return c, fmt.Errorf("the subnets of the cluster %s no longer exist", name)
	}
	c.nodes, err = a.Model.Nodes(a.ctx, a.AWS.Region, name)
	return c, err
}
