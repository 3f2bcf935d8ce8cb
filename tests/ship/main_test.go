// Package ship tests what users get: the packages of `make dist-host`, the examples, the schema and the docs.
package ship

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/internal/version"
	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

const (
	module = "github.com/eksefs/pulumi-eksefs"

	pluginArchive = "pulumi-resource-eksefs-v" + version.Version + "-" + runtime.GOOS + "-" + runtime.GOARCH + ".tar.gz"
	npmTarball    = "eksefs-pulumi-" + version.Version + ".tgz"
	wheel         = "pulumi_eksefs-" + version.Version + "-py3-none-any.whl"
)

func inCheckout(path ...string) string {
	return filepath.Join(harness.Root(), filepath.Join(path...))
}

// built returns the path of a file that `make dist-host` makes or installs.
func built(t *testing.T, path ...string) string {
	t.Helper()
	require.FileExists(t, inCheckout(path...), "run `make dist-host` first")
	return inCheckout(path...)
}

// succeed runs a command in a folder, and returns its standard output.
func succeed(t *testing.T, dir string, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Dir, command.Stderr = dir, &stderr
	stdout, err := command.Output()
	require.NoError(t, err, "%s\n%s%s", command, stdout, &stderr)
	return string(stdout)
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	return succeed(t, dir, exec.CommandContext(t.Context(), program, args...))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(read(t, path)), &value), path)
	return value
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func copyInto(t *testing.T, dir string, paths ...string) {
	t.Helper()
	for _, path := range paths {
		write(t, filepath.Join(dir, filepath.Base(path)), read(t, path))
	}
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}
