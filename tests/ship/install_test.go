package ship

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/internal/version"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

func TestPythonSDKInstallsWithPipAlone(t *testing.T) {
	source := repository(t, "sdk/python")
	for name, requirement := range map[string]string{
		"from a clone":   filepath.Join(source, "sdk/python"),
		"from a git URL": "git+file://" + source + "#subdirectory=sdk/python",
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			run(t, dir, built(t, ".build/python/bin/pip"), "install", "--no-deps", "--no-compile", "--target", ".", requirement)
			assert.Equal(t, filepath.Join(dir, "pulumi_eksefs", "eks_efs_volume.py"), strings.TrimSpace(run(t, dir, built(t, ".build/python/bin/python"), "-c",
				"import inspect, pulumi_eksefs; print(inspect.getfile(pulumi_eksefs.EksEfsVolume))")))
			assert.FileExists(t, filepath.Join(dir, "pulumi_eksefs", "pulumi-plugin.json"))
		})
	}
}

// releasedFrom generates the SDKs as the release workflow does, and returns their folder.
func releasedFrom(t *testing.T, url string) string {
	dir := t.TempDir()
	plugin := filepath.Join(dir, "plugin")
	run(t, inCheckout(), "make", "plugin", "PLUGIN="+plugin, "PLUGIN_DOWNLOAD_URL="+url)
	write(t, filepath.Join(dir, "schema.json"), run(t, dir, plugin, "schema"))
	run(t, inCheckout("tools/codegen"), "go", "run", ".", dir)
	return filepath.Join(dir, "sdk")
}

// downloadPlugin deploys on a machine without the plugin, such as a teammate's.
func (u user) downloadPlugin(t *testing.T) {
	archive := built(t, "dist", pluginArchive)
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/"+pluginArchive {
			http.NotFound(w, r)
			return
		}
		downloads.Add(1)
		http.ServeFile(w, r, archive)
	}))
	t.Cleanup(server.Close)
	sdk := releasedFrom(t, server.URL)
	for _, manifest := range []string{"go/eksefs/pulumi-plugin.json", "python/pulumi_eksefs/pulumi-plugin.json", "nodejs/package.json"} {
		assert.Contains(t, read(t, filepath.Join(sdk, manifest)), server.URL)
	}

	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "sdk"), os.DirFS(filepath.Join(sdk, "nodejs"))))
	require.NoError(t, os.Symlink(inCheckout(".build/node/node_modules"), filepath.Join(dir, "node_modules")))
	write(t, filepath.Join(dir, "Pulumi.yaml"), "name: download\nruntime: nodejs\n")
	write(t, filepath.Join(dir, "index.ts"), `import { ClusterReady } from "./sdk"; new ClusterReady("ready", { kubeconfig: process.env.KUBECONFIG! });`)
	u.newStack(t, dir)
	u.removePlugin(t)

	up := u.Command(t.Context(), "pulumi", append([]string{"up", "--yes", "--skip-preview"}, harness.ServeExternal(t, u.TypeScriptProgram)...)...)
	up.Env = append(up.Env, "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=false")
	assert.Contains(t, succeed(t, dir, up), "eksefs:index:ClusterReady")
	assert.EqualValues(t, 1, downloads.Load())
	assert.DirExists(t, filepath.Join(u.Getenv("PULUMI_HOME"), "plugins", "resource-eksefs-v"+version.Version))
}
