package integration

import (
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

const clusterReady = "eksefs:index:ClusterReady"

// configMapAfterCluster creates a cluster and then a ConfigMap in it, both of that name.
func configMapAfterCluster(t *testing.T, world *harness.World, name string, gated bool) func(*program) {
	text := kubeconfigOf(t, world, name)
	return func(p *program) {
		cluster := registerCluster(p, name, pulumi.ToStringArray(seededSubnets(world)))
		kubeconfig := cluster.ID().ApplyT(func(pulumi.ID) string { return text })
		if gated {
			kubeconfig = p.Custom(clusterReady, "ready", inputs{
				"kubeconfig": kubeconfig, "requiredPermissions": []any{inputs{"verb": "create", "resource": "configmaps"}},
			}).Kubeconfig
		}
		provider := p.Provider("kubernetes", "cluster", inputs{"kubeconfig": kubeconfig})
		p.Custom("kubernetes:core/v1:ConfigMap", name, inputs{"apiVersion": "v1", "kind": "ConfigMap", "metadata": inputs{"name": name}},
			pulumi.Provider(provider), after(cluster))
	}
}

func TestNewCluster(t *testing.T) {
	t.Parallel()
	world := harness.Start(t, sandbox.Options{Compute: sandbox.None})

	t.Run("a ConfigMap right after the cluster fails on the first run only", func(t *testing.T) {
		stack, ungated := world.Stack(t), configMapAfterCluster(t, world, "ungated", false)
		world.StallAPI()
		first := stack.Try("up", ungated)
		world.RestoreAPI()
		require.Error(t, first.Err)
		assert.Contains(t, first.Text, "the server could not find the requested resource")
		stack.Up(ungated)
	})
	t.Run("behind ClusterReady it passes at once", func(t *testing.T) {
		stack, gated := world.Stack(t), configMapAfterCluster(t, world, "gated", true)
		assertQuiet(t, stack.Preview(gated))
		world.DelayAPI(20 * time.Second)
		result := stack.Up(gated)
		assertQuiet(t, result)
		assert.Contains(t, result.Text, "waiting for the cluster")
		_, err := world.Kube.CoreV1().ConfigMaps("default").Get(t.Context(), "gated", metav1.GetOptions{})
		assert.NoError(t, err)
	})

	stack := world.Stack(t)
	t.Run("an API server that never answers is named", func(t *testing.T) {
		world.CutAPI()
		defer world.RestoreAPI()
		refused := stack.For(t).Try("up", func(p *program) { p.Driver("efs", inputs{"readyTimeoutSeconds": 3}) }).RequireRefused(t, "cluster-not-ready")
		assert.Contains(t, refused.Text, "not ready within 3s; the last check to fail was connection")
	})
	t.Run("a missing permission is named", func(t *testing.T) {
		kubeconfig := kubeconfigOf(t, world, sandbox.ClusterName, "--profile", sandbox.RestrictedProfile)
		refused := stack.For(t).Try("up", func(p *program) {
			p.Custom(clusterReady, "ready", inputs{"kubeconfig": kubeconfig, "readyTimeoutSeconds": brief,
				"requiredPermissions": []any{inputs{"verb": "delete", "apiGroup": "apps", "resource": "deployments"}}})
		}).RequireRefused(t, "cluster-not-ready")
		assert.Contains(t, refused.Text, "permission to delete deployments")
	})
	t.Run("the driver and a volume need no nodes", func(t *testing.T) {
		result := stack.For(t).Up(func(p *program) { p.Volume("data", nil, after(p.Driver("efs", nil))) })
		assertQuiet(t, result)
		assert.EqualValues(t, "Bound", liveVolume(t, world, result.Of("data")).Status.Phase)
	})
	t.Run("refresh and destroy of the gate need no cluster", func(t *testing.T) {
		gate := world.Stack(t)
		gate.Up(func(p *program) { p.Custom(clusterReady, "ready", inputs{"kubeconfig": world.Getenv("KUBECONFIG")}) })
		world.CutAPI()
		defer world.RestoreAPI()
		assertQuiet(t, gate.Destroy("--refresh"))
	})
}
