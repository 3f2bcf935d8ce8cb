package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
)

// Cluster is an EKS cluster.
type Cluster struct {
	Name, ARN, Endpoint, Issuer string
	// SecurityGroupID is the group that EKS made for it, which Fargate pods carry.
	VPCID, SecurityGroupID string
	SubnetIDs              []string
}

// Association gives a service account a role through EKS Pod Identity.
type Association struct {
	RoleARN     string
	SessionTags bool
}

// Cluster returns nil if there is none of that name.
func (a *Account) Cluster(ctx context.Context, name string) (*Cluster, error) {
	return a.clusters.Get(name, func() (*Cluster, error) {
		out, err := call(ctx, a, "eks", "DescribeCluster", a.eks.DescribeCluster, &eks.DescribeClusterInput{Name: &name})
		if out == nil {
			return nil, err
		}
		cluster := &Cluster{Name: name, ARN: aws.ToString(out.Cluster.Arn), Endpoint: aws.ToString(out.Cluster.Endpoint)}
		if network := out.Cluster.ResourcesVpcConfig; network != nil {
			cluster.VPCID, cluster.SecurityGroupID = aws.ToString(network.VpcId), aws.ToString(network.ClusterSecurityGroupId)
			cluster.SubnetIDs = network.SubnetIds
		}
		if identity := out.Cluster.Identity; identity != nil && identity.Oidc != nil {
			cluster.Issuer = aws.ToString(identity.Oidc.Issuer)
		}
		return cluster, nil
	})
}

// Association returns nil if the service account has none. It can have no more than one.
func (a *Account) Association(ctx context.Context, cluster, namespace, account string) (*Association, error) {
	return a.associations.Get(namespace+"/"+account, func() (*Association, error) {
		listed, err := call(ctx, a, "eks", "ListPodIdentityAssociations", a.eks.ListPodIdentityAssociations,
			&eks.ListPodIdentityAssociationsInput{ClusterName: &cluster, Namespace: &namespace, ServiceAccount: &account})
		if listed == nil || len(listed.Associations) == 0 {
			return nil, err
		}
		out, err := call(ctx, a, "eks", "DescribePodIdentityAssociation", a.eks.DescribePodIdentityAssociation,
			&eks.DescribePodIdentityAssociationInput{ClusterName: &cluster, AssociationId: listed.Associations[0].AssociationId})
		if out == nil {
			return nil, err
		}
		return &Association{aws.ToString(out.Association.RoleArn), !aws.ToBool(out.Association.DisableSessionTags)}, nil
	})
}
