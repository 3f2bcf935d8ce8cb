package faults

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	h "github.com/eksefs/pulumi-eksefs/tests/harness"
)

// inventory counts all that the package can create, as AWS and the cluster see it. An orphan is one too many.
type inventory struct {
	FileSystems, MountTargets, AccessPoints, Groups, Rules, Roles, Associations, Addons, Volumes, Claims int
}

func takeInventory(t *testing.T, w *h.World) inventory {
	t.Helper()
	ctx, clients, cluster := t.Context(), w.ByHand(t), aws.String(sandbox.ClusterName)
	var count inventory

	fileSystems, err := clients.EFS().DescribeFileSystems(ctx, &efs.DescribeFileSystemsInput{})
	require.NoError(t, err)
	for _, fs := range fileSystems.FileSystems {
		count.FileSystems++
		count.MountTargets += int(fs.NumberOfMountTargets)
	}
	points, err := clients.EFS().DescribeAccessPoints(ctx, &efs.DescribeAccessPointsInput{})
	require.NoError(t, err)
	groups, err := clients.EC2().DescribeSecurityGroups(ctx, nil)
	require.NoError(t, err)
	for _, group := range groups.SecurityGroups {
		count.Groups++
		for _, permission := range group.IpPermissions {
			count.Rules += len(permission.UserIdGroupPairs) + len(permission.IpRanges)
		}
	}
	roles, err := clients.IAM().ListRoles(ctx, nil)
	require.NoError(t, err)
	associations, err := clients.EKS().ListPodIdentityAssociations(ctx, &eks.ListPodIdentityAssociationsInput{ClusterName: cluster})
	require.NoError(t, err)
	addons, err := clients.EKS().ListAddons(ctx, &eks.ListAddonsInput{ClusterName: cluster})
	require.NoError(t, err)
	volumes, err := w.Kube.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	claims, err := w.Kube.CoreV1().PersistentVolumeClaims("").List(ctx, metav1.ListOptions{})
	require.NoError(t, err)

	count.AccessPoints, count.Roles, count.Associations = len(points.AccessPoints), len(roles.Roles), len(associations.Associations)
	count.Addons, count.Volumes, count.Claims = len(addons.Addons), len(volumes.Items), len(claims.Items)
	return count
}
