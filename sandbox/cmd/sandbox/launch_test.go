package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// busy leaves a child running, and has the AWS adapter, the bridge and the Terraform provider up when it reports.
const busy = `
sleep 3600 &
cd "$TMPDIR"
cat >Pulumi.yaml <<END
name: busy
runtime: yaml
resources: {files: {type: "aws:efs:FileSystem"}}
END
pulumi stack init test >&2
pulumi up --yes --skip-preview >&2 &
until ls aws*/provider.log >/dev/null 2>&1; do sleep 0.2; done
echo "$SANDBOX_DIR"
read -r _ || exit 7`

func TestNothingOutlivesTheLauncher(t *testing.T) {
	if testing.Short() {
		t.Skip("starts sandboxes")
	}
	launcher := buildLauncher(t)
	for name, test := range map[string]struct {
		signal syscall.Signal
		status int
	}{"exit": {0, 7}, "Ctrl-C": {syscall.SIGINT, 130}, "SIGKILL": {syscall.SIGKILL, -1}} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), launcher, "--", "sh", "-ec", busy)
			stdin, err := cmd.StdinPipe()
			require.NoError(t, err)
			stdout, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			line, err := bufio.NewReader(stdout).ReadString('\n')
			require.NoError(t, err)
			started := descendants(t, strconv.Itoa(cmd.Process.Pid))
			require.Greater(t, len(started), 10)

			if test.signal == 0 {
				require.NoError(t, stdin.Close())
			} else {
				require.NoError(t, cmd.Process.Signal(test.signal))
			}
			require.Error(t, cmd.Wait())
			assert.Equal(t, test.status, cmd.ProcessState.ExitCode())
			assert.EventuallyWithT(t, func(c *assert.CollectT) {
				alive := parents(t)
				assert.Empty(c, slices.DeleteFunc(slices.Clone(started), func(pid string) bool { return alive[pid] == "" }))
				assert.NoDirExists(c, strings.TrimSpace(line))
			}, 30*time.Second, 500*time.Millisecond)
		})
	}
}

// buildLauncher builds inside the checkout, which the launcher finds from its own path.
func buildLauncher(t *testing.T) string {
	bin := filepath.Join("..", "..", "..", "bin")
	require.NoError(t, os.MkdirAll(bin, 0o750))
	folder, err := os.MkdirTemp(bin, "test")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(folder)) })
	output, err := exec.Command("go", "build", "-ldflags", "-s -w", "-o", folder, ".").CombinedOutput()
	require.NoError(t, err, string(output))
	return filepath.Join(folder, "sandbox")
}

// parents maps the ID of each living process to that of its parent.
func parents(t *testing.T) map[string]string {
	table, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=").Output()
	assert.NoError(t, err)
	parents := map[string]string{}
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); !strings.HasPrefix(fields[2], "Z") {
			parents[fields[0]] = fields[1]
		}
	}
	return parents
}

func descendants(t *testing.T, root string) []string {
	parents := parents(t)
	family := []string{root}
	for i := 0; i < len(family); i++ {
		for pid, parent := range parents {
			if parent == family[i] {
				family = append(family, pid)
			}
		}
	}
	return family[1:]
}
