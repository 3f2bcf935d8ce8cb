package daytwo

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

const chartName = "aws-efs-csi-driver"

var chartVersionLine = regexp.MustCompile(`(?m)^version: .*$`)

// serveCharts runs a Helm repository that offers the sandbox's chart under each version. Each copy installs a service
// account named after the repository and the version, which shows where a release came from.
func serveCharts(t *testing.T, world *harness.World, repository string, versions ...string) (url string) {
	t.Helper()
	served := t.TempDir()
	index := "apiVersion: v1\nentries:\n  " + chartName + ":\n"
	for _, version := range versions {
		archive := chartName + "-" + version + ".tgz"
		index += fmt.Sprintf("  - {apiVersion: v2, name: %s, version: %s, urls: [%s]}\n", chartName, version, archive)

		root := t.TempDir()
		chart := filepath.Join(root, chartName)
		require.NoError(t, os.CopyFS(chart, os.DirFS(world.Getenv("SANDBOX_CHART"))))
		description := must(os.ReadFile(filepath.Join(chart, "Chart.yaml")))(t)
		require.NoError(t, os.WriteFile(filepath.Join(chart, "Chart.yaml"), chartVersionLine.ReplaceAll(description, []byte("version: "+version)), 0o600))
		marker := fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: from-%s-%s}}\n", repository, version)
		require.NoError(t, os.WriteFile(filepath.Join(chart, "templates", "origin.yaml"), []byte("---\n"+marker), 0o600))

		file := must(os.Create(filepath.Join(served, archive)))(t)
		compressed := gzip.NewWriter(file)
		packed := tar.NewWriter(compressed)
		for _, err := range []error{packed.AddFS(os.DirFS(root)), packed.Close(), compressed.Close(), file.Close()} {
			require.NoError(t, err)
		}
	}
	require.NoError(t, os.WriteFile(filepath.Join(served, "index.yaml"), []byte(index), 0o600))
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	t.Cleanup(server.Close)
	return server.URL
}
