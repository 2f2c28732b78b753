package e2e

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/keys"
	"github.com/ambit-gate/ambit/internal/testkit"
)

// BenchmarkHook times the whole process, under the coding preset.
func BenchmarkHook(b *testing.B) {
	h, home := newHooked(b, nil), b.TempDir()
	h.env = append(h.env, "XDG_STATE_HOME="+home)
	h.ambit("init", "--preset", "coding")
	run := func(b *testing.B) {
		for b.Loop() {
			h.want("silent", "Bash", `{"command":"go test ./... 2>&1 | tail -20"}`)
		}
	}
	b.Run("a new log", run)

	state := filepath.Join(home, "ambit")
	ring, err := keys.OpenFile(filepath.Join(state, keys.FileName))
	testkit.NoError(b, err)
	log, err := audit.Open(filepath.Join(state, "audit"), ring.Audit(), audit.Options{})
	testkit.NoError(b, err)
	for range 1_000_000 {
		testkit.NoError(b, log.Record(&audit.Record{ID: audit.NewID(), Time: time.Now(), Principal: "alice", Tool: "Bash", Decision: audit.Allow}))
	}
	testkit.NoError(b, log.Close())
	b.Run("a million records", run)
}
