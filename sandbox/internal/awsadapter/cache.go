package awsadapter

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// cached returns a file of the cache, and produces it if it is missing.
func (c Config) cached(name string, produce func() ([]byte, error)) ([]byte, error) {
	adapter, err := os.Executable()
	if err == nil {
		adapter, err = filepath.EvalSymlinks(adapter)
	}
	if err != nil {
		return nil, err
	}
	// The toolchain puts a hash of each tool's source or version in its path.
	key := sha256.Sum256(fmt.Appendf(nil, "%q", []string{adapter, c.Bridge, c.Provider}))
	path := filepath.Join(c.Cache, fmt.Sprintf("%x-%s", key[:8], name))
	content, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}

	if content, err = produce(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(c.Cache, 0o750); err != nil {
		return nil, err
	}
	partial := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := os.WriteFile(partial, content, 0o600); err != nil {
		return nil, err
	}
	return content, os.Rename(partial, path)
}
