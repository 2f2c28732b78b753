//go:build unix

package keys

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestRotationKeepsTheOwner(t *testing.T) {
	r, service := testkit.Must(Open(t.TempDir())), os.Geteuid()
	if service == 0 {
		service = 12345
		testkit.Must(0, os.Chown(r.path, service, service))
	}
	testkit.Must(r.Rotate(time.Hour))
	if got := testkit.Must(os.Stat(r.path)).Sys().(*syscall.Stat_t).Uid; int(got) != service {
		t.Errorf("owner = %d, want %d", got, service)
	}
}
