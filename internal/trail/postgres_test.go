//go:build outside

package trail

import (
	"testing"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/pgtest"
	"github.com/ambit-gate/ambit/internal/store"
)

func init() { databases["postgres"] = pgtest.URL }

func TestReplicasReadEachOthersCalls(t *testing.T) {
	url := pgtest.URL(t)
	var indexes []*Index
	var ids []string
	for range 2 {
		b := newBench(t, url, audit.Options{})
		id := b.record(audit.Record{Principal: "alice", Task: "t", Chain: []string{"a", "b"}, Decision: audit.Allow})
		check(b.log.Finish(id, audit.Outcome{Status: audit.StatusTimeout}))
		b.flush()
		x := b.open()
		indexAll(x)
		check(x.prune(t.Context()))
		indexes, ids = append(indexes, x), append(ids, id)
	}
	for i, x := range indexes {
		if e := must(x.Entry(t.Context(), ids[1-i])); e.Outcome.Status != audit.StatusTimeout {
			t.Errorf("the other replica's call ended as %s", e.Outcome.Status)
		}
		chains := must(x.Chains(t.Context(), "alice", "t", time.Now(), time.Now()))
		if n := counted(x, Filter{Agent: "b"}, store.LastHour); n != 2 || len(chains) != 1 || chains[0].Tally.Calls() != 2 {
			t.Errorf("counted %d calls, in the chains %v", n, chains)
		}
	}
}
