//go:build outside

package trail

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/pgtest"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/testkit"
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
		if e := testkit.Must(x.Entry(t.Context(), ids[1-i])); e.Outcome.Status != audit.StatusTimeout {
			t.Errorf("the other replica's call ended as %s", e.Outcome.Status)
		}
		chains := testkit.Must(x.Chains(t.Context(), "alice", "t", time.Now(), time.Now()))
		if n := counted(x, Filter{Agent: "b"}, store.LastHour); n != 2 || len(chains) != 1 || chains[0].Tally.Calls() != 2 {
			t.Errorf("counted %d calls, in the chains %v", n, chains)
		}
	}
}

func TestSharedTrailExpiresAnyReplicasLinesAndStillVerifies(t *testing.T) {
	url, now := pgtest.URL(t), time.Now()
	gone, living := newBench(t, url, audit.Options{}), newBench(t, url, audit.Options{})
	old := audit.Record{Principal: "alice", Decision: audit.Allow, Time: now.Add(-2 * time.Hour)}
	for range expireRows + 10 {
		gone.record(old)
	}
	living.record(old)
	kept := living.record(audit.Record{Principal: "alice", Decision: audit.Allow})
	indexAll(gone.open())
	x := living.open()
	indexAll(x)
	checkpoints := bytes.Fields(testkit.Must(x.Checkpoint(t.Context())))

	x.keep = time.Hour
	check(x.expire(t.Context(), now))
	report := testkit.Must(x.Verify(t.Context(), checkpoints...))
	if found := searchAll(x, Filter{}, 5); !report.Intact() || report.Records != 1 || len(found) != 1 || found[0] != kept+" unknown" {
		t.Errorf("found %v, and verified %+v", found, report)
	}
	// A log that had expired whole goes on.
	gone.flush()
	indexAll(gone.open())
	if report := testkit.Must(x.Verify(t.Context())); !report.Intact() || report.Records != 2 || counted(x, Filter{}, store.LastDay) != 2 {
		t.Errorf("verified %+v", report)
	}
}

func TestACopyOfAReplicasLogIsReported(t *testing.T) {
	first := newBench(t, pgtest.URL(t), audit.Options{})
	first.flush()
	copied := &bench{t: t, state: t.TempDir(), url: first.url}
	check(os.CopyFS(copied.dir(), os.DirFS(first.dir())))
	first.flush()
	indexAll(first.open())
	if err := copied.open().Flush(t.Context()); !errors.Is(err, ErrBehind) {
		t.Error("its records would be dropped in silence")
	}
}
