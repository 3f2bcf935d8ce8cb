package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

// testFargateOnly needs a cluster with only Fargate nodes, and no driver.
func testFargateOnly(t *testing.T, world *harness.World) {
	stack, fs := world.Stack(t), world.ByHand(t).FileSystem(handmade.FileSystemSpec{})
	t.Run("a missing CSIDriver is refused", func(t *testing.T) {
		world.ByHand(t).ReplaceCSIDriver(nil)
		stack.For(t).Try("up", func(p *program) {
			p.Volume("data", inputs{"fileSystemId": fs.ID, "path": "/data", "readyTimeoutSeconds": brief})
		}).RequireRefused(t, "csidriver-missing")
	})
	t.Run("the add-on and Pod Identity are refused", func(t *testing.T) {
		world.Front().ResetCalls()
		stack.For(t).Try("up", func(p *program) {
			p.Driver("efs", inputs{"method": "addon", "dynamicProvisioning": true, "identity": "podIdentity"})
		}).RequireRefused(t, "addon-on-fargate", "pod-identity-on-fargate")
		assert.Empty(t, world.Front().Calls().Writes().Names())
	})
	t.Run("following that advice, the controller becomes ready", func(t *testing.T) {
		result := stack.For(t).Up(func(p *program) {
			p.StorageClass("class", inputs{"fileSystemId": fs.ID}, after(p.Driver("efs", inputs{"dynamicProvisioning": true})))
		})
		assertWarnsOnly(t, result, "dynamic-on-fargate")
		controller, err := world.Kube.AppsV1().Deployments(handmade.DriverNamespace).Get(t.Context(), "efs-csi-controller", metav1.GetOptions{})
		require.NoError(t, err)
		assert.Positive(t, controller.Status.ReadyReplicas)
		requireControllerProvisions(t, world, fs)
	})
}
