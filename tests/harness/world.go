// Package harness runs programs on the real Pulumi engine in a sandbox. The programs name resources by token and
// pass untyped inputs, so that anything a user could send reaches the plugin.
package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/sandbox/mountcheck"
)

// ChartVariable is the environment variable that names a chart folder to use in place of the stand-in.
const ChartVariable = "EKSEFS_CHART"

// World is a sandbox, with an administrator's client for its cluster.
type World struct {
	*sandbox.Sandbox
	Kube kubernetes.Interface
}

// Root returns the checkout's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

func start(options sandbox.Options) (*World, error) {
	options.Root = Root()
	options.Chart = cmp.Or(options.Chart, os.Getenv(ChartVariable))
	box, err := sandbox.Start(context.Background(), options)
	if err != nil {
		return nil, err
	}
	config := box.RESTConfig()
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	return &World{box, client}, err
}

// Start returns a sandbox for this test alone.
func Start(t testing.TB, options sandbox.Options) *World {
	t.Helper()
	world, err := start(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, world.Close()) })
	return world
}

var shared struct {
	once  sync.Once
	world *World
	err   error
}

// Shared returns the package's mixed sandbox, in which the node plugin already runs. Tests that use it must not
// install the driver or disturb the cluster. The package's TestMain must call Main.
func Shared(t testing.TB) *World {
	t.Helper()
	shared.once.Do(func() {
		if shared.world, shared.err = start(sandbox.Options{}); shared.err == nil {
			shared.world.Stack(t).Up(func(p *Program) { p.Driver("efs", nil) })
		}
	})
	require.NoError(t, shared.err)
	return shared.world
}

// Main runs a package's tests, and then stops its shared sandbox.
func Main(m *testing.M) {
	status := m.Run()
	if shared.world != nil {
		if err := shared.world.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	}
	os.Exit(status)
}

// ByHand returns a builder of AWS and Kubernetes objects outside Pulumi.
func (w *World) ByHand(t testing.TB) *handmade.Builder { return handmade.New(t, w.Env()) }

// Check runs the mount check on a volume's claim, on every kind of compute and in every zone.
func (w *World) Check(t testing.TB, volume Outputs, write bool) mountcheck.Verdict {
	t.Helper()
	verdict, err := w.Mount(t.Context(), mountcheck.Request{Namespace: volume.Text("namespace"), Claim: volume.Text("claimName"), Write: write})
	require.NoError(t, err)
	return verdict
}

// RequireMounts requires that the volume mounts everywhere, and can be written unless it is read-only.
func (w *World) RequireMounts(t testing.TB, volume Outputs) {
	t.Helper()
	verdict := w.Check(t, volume, volume["readOnly"] != true)
	require.True(t, verdict.OK, verdict.String())
}
