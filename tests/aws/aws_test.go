// Package aws runs the main scenario on a real cluster, with the user's credentials. `make test-aws` starts it.
package aws

import (
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPodsWriteAndRead(t *testing.T) {
	cluster, namespace := os.Getenv("EKSEFS_AWS_CLUSTER"), os.Getenv("EKSEFS_AWS_NAMESPACE")
	if cluster == "" {
		t.Skip("needs an AWS account: run `make test-aws CLUSTER=name`")
	}
	// The folder holds the state, so it is removed only after a destroy that worked.
	dir, err := os.MkdirTemp("", "eksefs-test-aws-")
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	bin, err := filepath.Abs("../../bin")
	require.NoError(t, err)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("KUBECONFIG", filepath.Join(dir, "kubeconfig"))
	t.Setenv("PULUMI_BACKEND_URL", "file://"+dir)
	t.Setenv("PULUMI_CONFIG_PASSPHRASE", "")
	t.Logf("If this is interrupted, clean up with: cd %s && PATH=%s:$PATH KUBECONFIG=kubeconfig "+
		"PULUMI_BACKEND_URL=file://%[1]s PULUMI_CONFIG_PASSPHRASE= pulumi destroy", dir, bin)

	run := func(program string, args ...string) string {
		t.Helper()
		var stdout strings.Builder
		command := exec.Command(program, args...)
		command.Dir, command.Stdout, command.Stderr = dir, io.MultiWriter(&stdout, os.Stdout), os.Stderr
		require.NoError(t, command.Run(), command.String())
		return strings.TrimSpace(stdout.String())
	}
	message := rand.Text()
	run("aws", "eks", "update-kubeconfig", "--name", cluster)
	run("pulumi", "stack", "init", "test")
	run("pulumi", "config", "set-all", "--plaintext", "clusterName="+cluster, "--plaintext", "namespace="+namespace, "--plaintext", "message="+message)
	t.Cleanup(func() {
		run("pulumi", "destroy", "--yes", "--skip-preview")
		require.NoError(t, os.RemoveAll(dir))
	})

	run("pulumi", "up", "--yes")
	logs := run("kubectl", "logs", "--namespace", namespace, "job/"+run("pulumi", "stack", "output", "reader"))
	assert.Contains(t, logs, message)
	assert.Contains(t, logs, "Read-only file system")
	run("pulumi", "preview", "--expect-no-changes")
	run("pulumi", "refresh", "--yes", "--expect-no-changes")
}
