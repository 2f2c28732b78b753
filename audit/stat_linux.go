package audit

import (
	"os"

	"golang.org/x/sys/unix"
)

// surelyExistsWithSize does not ask for the file's times: once they have been
// read, Linux makes the next write journal new ones.
func surelyExistsWithSize(f *os.File, size int64) bool {
	var stat unix.Statx_t
	err := unix.Statx(int(f.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_NLINK|unix.STATX_SIZE, &stat)
	return err == nil && stat.Nlink > 0 && stat.Size == uint64(size)
}
