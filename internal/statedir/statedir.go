// Package statedir prepares the directory that holds keys, database and audit log.
package statedir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Make creates the state directory if need be, and closes it to other users.
func Make(path string) error {
	stat, err := os.Stat(path)
	if err != nil || !stat.IsDir() {
		return create(path)
	}
	// A sticky directory is shared on purpose, and a mounted volume may have
	// another owner. Both are left as they are: each file in them is owner-only.
	if stat.Mode().Perm()&0o077 != 0 && stat.Mode()&fs.ModeSticky == 0 {
		_ = os.Chmod(path, 0o700)
	}
	return nil
}

// create also keeps the keys out of `git add -A` and of coding agents' search tools, as the directory may lie in a project.
func create(path string) error {
	err := os.MkdirAll(path, 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(path, ".gitignore"), []byte("*\n"), 0o600)
	}
	if err != nil {
		return fmt.Errorf("creating the state directory: %w", err)
	}
	return nil
}

// Sync makes the names of a directory's new files durable.
func Sync(path string) error {
	if runtime.GOOS == "windows" {
		return nil // a directory cannot be flushed there
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	if err = dir.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // nor on some shared file systems
	}
	return errors.Join(err, dir.Close())
}
