//go:build unix

package keys

import (
	"os"
	"syscall"
	"testing"
	"time"
)

func TestRotationKeepsTheOwner(t *testing.T) {
	r, service := must(Open(t.TempDir())), os.Geteuid()
	if service == 0 {
		service = 12345
		must(0, os.Chown(r.path, service, service))
	}
	must(r.Rotate(time.Hour))
	if got := must(os.Stat(r.path)).Sys().(*syscall.Stat_t).Uid; int(got) != service {
		t.Errorf("owner = %d, want %d", got, service)
	}
}
