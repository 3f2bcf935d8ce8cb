package sandbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/sandbox"
)

// box is a sandbox with a working folder for its commands.
type box struct {
	*sandbox.Sandbox
	work string
}

func start(t *testing.T, options sandbox.Options) box {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a sandbox")
	}
	options.Root = ".."
	started, err := sandbox.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, started.Close()) })
	return box{started, t.TempDir()}
}

func (b box) try(t *testing.T, script string) (string, error) {
	cmd := b.Command(t.Context(), "sh", "-ec", script)
	cmd.Dir = b.work
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (b box) run(t *testing.T, script string) string {
	t.Helper()
	output, err := b.try(t, script)
	require.NoError(t, err, "%s\n%s", script, output)
	return output
}

func (b box) fails(t *testing.T, script, message string) {
	t.Helper()
	output, err := b.try(t, script)
	require.Error(t, err, "%s\n%s", script, output)
	assert.Contains(t, output, message)
}

func (b box) eventuallyPrints(t *testing.T, script, want string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		output, _ := b.try(t, script)
		assert.Equal(c, want, output)
	}, 2*time.Minute, 500*time.Millisecond, script)
}
