package scope

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ambit-gate/ambit/internal/disk"
	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestOnlyOneDecisionSharesAReading(t *testing.T) {
	dir := filepath.ToSlash(t.TempDir())
	for _, shares := range []bool{false, true} {
		c := &Call{Disk: disk.Local{}}
		if shares {
			c.ShareReadings()
		}
		before := c.analyze("cat *", dir)
		testkit.Must(os.CreateTemp(dir, "")).Close()
		if same := c.analyze("cat *", dir) == before; same != shares {
			t.Errorf("sharing is %v, and the second reading was the first: %v", shares, same)
		}
		if c.analyze("cat *", dir+"/other") == before || c.analyze("rm *", dir) == before {
			t.Error("another text or folder got the same reading")
		}
	}
}
