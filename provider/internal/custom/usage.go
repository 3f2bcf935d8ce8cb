package custom

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/memo"
)

const mountedKind, managedKind = "mounted-", "managed-"

// Usage holds what the program says of each file system, so that a deletion can be refused. It is kept in files: after
// a provider was replaced, or with several of them, one process of the plugin builds components and another deletes.
type Usage struct {
	dir string
	*usageState
}

// usageState is what this process has done to the folder.
type usageState struct {
	mu               sync.Mutex
	written, cleared bool
}

var errEnded = errors.New("the operation has ended")

// Usage returns that of the operation.
func (o *Operation) Usage() Usage {
	return Usage{filepath.Join(os.TempDir(), "eksefs-usage-"+memo.Digest(o.Engine)), &o.usage}
}

// NoteMounted records that a component uses a file system without managing it. It also records the mount targets, which
// are all that a settle step of format 1 names, and their groups, which tell who made them.
func (u Usage) NoteMounted(component, fileSystemID string, targets []facts.MountTarget) error {
	subjects := []string{fileSystemID}
	for _, target := range targets {
		subjects = append(subjects, target.ID)
		for _, group := range target.SecurityGroupIDs {
			subjects = append(subjects, fileSystemID+group)
		}
	}
	return u.write(mountedKind, component, subjects)
}

// NoteManaged records that the program still has the component that manages a file system and its mount targets.
func (u Usage) NoteManaged(component string, ids []string) error {
	return u.write(managedKind, component, ids)
}

// Clear is for the end of the operation, as a later one may get the same address. Components may still be being built.
func (u Usage) Clear() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.cleared = true; !u.written {
		return nil
	}
	// If the folder does not stay empty, another process is writing to it, and will clear it in its turn.
	if err := os.RemoveAll(u.dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (u Usage) isManaged(id string) (bool, error) {
	manager, err := u.read(managedKind, id)
	return manager != "", err
}

func (u Usage) write(kind, component string, subjects []string) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.cleared {
		return errEnded
	}
	u.written = true
	err := os.MkdirAll(u.dir, 0o700)
	for _, subject := range subjects {
		if err == nil && subject != "" {
			err = os.WriteFile(filepath.Join(u.dir, kind+memo.Digest(subject)), []byte(component), 0o600)
		}
	}
	if err != nil {
		return fmt.Errorf("%w. Set TMPDIR to a folder that Pulumi may write to", err)
	}
	return nil
}

func (u Usage) read(kind, subject string) (string, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.cleared {
		return "", errEnded
	}
	component, err := os.ReadFile(filepath.Join(u.dir, kind+memo.Digest(subject)))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(component), err
}
