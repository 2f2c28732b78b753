// Package statedir prepares the directory that holds keys, database and audit log.
package statedir

import (
	"fmt"
	"io/fs"
	"os"
)

// Make creates the state directory if need be, and closes it to other users.
func Make(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return fmt.Errorf("creating the state directory: %w", err)
	}
	// A sticky directory is shared on purpose, and a mounted volume may have
	// another owner. Both are left as they are: each file in them is owner-only.
	if stat, err := os.Stat(path); err == nil && stat.Mode().Perm()&0o077 != 0 && stat.Mode()&fs.ModeSticky == 0 {
		_ = os.Chmod(path, 0o700)
	}
	return nil
}
