//go:build unix

package keys

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives path the owner of the file that it replaces. Otherwise a
// rotation under sudo would lock the service out of its own keys.
func keepOwner(path string, old fs.FileInfo) error {
	if owner, ok := old.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 {
		return os.Chown(path, int(owner.Uid), int(owner.Gid))
	}
	return nil
}
