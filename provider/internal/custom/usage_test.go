package custom

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNotesAreNeitherWrittenNorReadAfterTheOperation(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	usage := (&Operation{}).Usage()
	require.NoError(t, usage.NoteMounted("logs", "fs-1", nil))
	require.NoError(t, usage.Clear())

	_, err := usage.read(mountedKind, "fs-1")
	require.Error(t, err, "a removed note does not say that the file system is unused")
	require.Error(t, usage.NoteMounted("logs", "fs-1", nil))
	assert.NoDirExists(t, usage.dir)
}

// A failed update ends while other components are still being built, in one process of the plugin or in several.
func TestNotesAreClearedWhileComponentsStillWrite(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	ids := make([]string, 50)
	for i := range ids {
		ids[i] = fmt.Sprint("fsmt-", i)
	}
	for range 20 {
		var processes sync.WaitGroup
		for range 2 {
			usage := (&Operation{}).Usage()
			started := make(chan struct{})
			processes.Go(func() {
				err := usage.NoteManaged("data", ids[:1])
				close(started)
				for i := 0; err == nil && i < 20; i++ {
					err = usage.NoteManaged("data", ids)
				}
			})
			processes.Go(func() {
				<-started
				assert.NoError(t, usage.Clear())
			})
		}
		processes.Wait()
		left, err := os.ReadDir(os.TempDir())
		require.NoError(t, err)
		require.Empty(t, left)
	}
}
