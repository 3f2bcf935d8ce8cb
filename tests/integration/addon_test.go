package integration

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

// testAddon needs EC2 nodes and no driver. It leaves the add-on's objects in the cluster.
func testAddon(t *testing.T, world *harness.World) {
	stack, hand, uid := world.Stack(t), world.ByHand(t), csiDriverUID(t, world)
	fs := hand.FileSystem(handmade.FileSystemSpec{})
	point := hand.AccessPoint(fs.ID)
	withReplicas := func(count int) func(*program) {
		return func(p *program) {
			driver := p.Driver("efs", inputs{
				"method": "addon", "dynamicProvisioning": true, "values": inputs{"controller": inputs{"replicaCount": count}},
			}, signedAs(p, driverMember))
			p.Volume("data", inputs{"fileSystemId": fs.ID, "accessPointId": point.ID}, after(driver), signedAs(p, borrowerMembers))
		}
	}
	describe := func(t *testing.T) (*eks.DescribeAddonOutput, error) {
		return hand.EKS().DescribeAddon(t.Context(), &eks.DescribeAddonInput{ClusterName: new(sandbox.ClusterName), AddonName: new("aws-efs-csi-driver")})
	}

	step(t, "installs", func(t *testing.T) {
		result := stack.For(t).Up(withReplicas(1))
		assertQuiet(t, result)
		described, err := describe(t)
		require.NoError(t, err)
		assert.Equal(t, *described.Addon.AddonVersion, result.Of("efs").Text("version"))
		assert.Equal(t, *described.Addon.ServiceAccountRoleArn, result.Of("efs").Text("controllerRoleArn"))
		world.RequireMounts(t, result.Of("data"))
		requireControllerProvisions(t, world, fs)
	})
	t.Run("is named when Helm would collide with it", func(t *testing.T) {
		refused := world.Stack(t).Try("up", func(p *program) { p.Driver("second", nil) }).RequireRefused(t, "driver-owned")
		assert.Contains(t, refused.Text, "the EKS add-on aws-efs-csi-driver")
	})
	t.Run("is updated in place", func(t *testing.T) {
		result := stack.For(t).Up(withReplicas(3))
		assertQuiet(t, result)
		assert.Empty(t, result.Destructive())
		controller, err := world.Kube.AppsV1().Deployments(handmade.DriverNamespace).Get(t.Context(), "efs-csi-controller", metav1.GetOptions{})
		require.NoError(t, err)
		assert.EqualValues(t, 3, *controller.Spec.Replicas)
	})
	t.Run("leaves the CSIDriver on destroy", func(t *testing.T) {
		assertQuiet(t, stack.For(t).Destroy())
		_, err := describe(t)
		assert.ErrorAs(t, err, new(*ekstypes.ResourceNotFoundException))
		assert.Equal(t, uid, csiDriverUID(t, world))
	})
}
