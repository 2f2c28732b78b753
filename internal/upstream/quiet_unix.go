//go:build unix

package upstream

import (
	"errors"
	"net"
	"syscall"
)

const canTellQuiet = true

// isQuiet reports whether an idle connection is still open, with nothing unasked on it.
func isQuiet(conn *net.TCPConn) bool {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	var readErr error
	err = raw.Control(func(fd uintptr) {
		var b [1]byte
		_, readErr = syscall.Read(int(fd), b[:])
	})
	return err == nil && errors.Is(readErr, syscall.EAGAIN)
}
