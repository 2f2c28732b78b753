//go:build outside || soak

package e2e

import (
	"fmt"
	"os"
	"strings"
)

// status reads one figure of the running gateway, such as Threads, or VmRSS in KiB.
func (s *served) status(name string) int {
	s.t.Helper()
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(data), "\n"+name+":")
	var n int
	if _, err := fmt.Sscan(rest, &n); err != nil {
		s.t.Fatalf("the gateway has no %s, so it may have died: %v", name, err)
	}
	return n
}

func (s *served) descriptors() int {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.cmd.Process.Pid))
	return len(open)
}
