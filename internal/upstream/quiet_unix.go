//go:build unix

package upstream

import (
	"errors"
	"syscall"
)

const canTellQuiet = true

// isQuiet reports whether an idle connection is still open, with nothing unasked on it.
func isQuiet(fd uintptr) bool {
	var b [1]byte
	_, err := syscall.Read(int(fd), b[:])
	return errors.Is(err, syscall.EAGAIN)
}
