package trail

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/testkit"
)

// databases makes an empty one of each kind, and returns its URL. The PostgreSQL tests add theirs.
var databases = map[string]func(testing.TB) string{"sqlite": func(testing.TB) string { return "" }}

// A bench is a state directory with a log being written.
type bench struct {
	t          testing.TB
	state, url string
	log        *audit.Log
}

func newBench(t testing.TB, url string, options audit.Options) *bench {
	b := &bench{t: t, state: t.TempDir(), url: url}
	b.log = testkit.Must(audit.Open(b.dir(), make([]byte, 32), options))
	t.Cleanup(func() { _ = b.log.Close() })
	return b
}

func eachDatabase(t *testing.T, test func(t *testing.T, url string)) {
	t.Parallel()
	for name, newDatabase := range databases {
		t.Run(name, func(t *testing.T) { test(t, newDatabase(t)) })
	}
}

func (b *bench) dir() string { return filepath.Join(b.state, "audit") }

func (b *bench) open() *Index {
	x := testkit.Must(Open(b.t.Context(), Options{Dir: b.dir(), State: b.state, Database: b.url, Key: make([]byte, 32), Log: slog.Default()}))
	b.t.Cleanup(func() { _ = x.Close() })
	return x
}

func (b *bench) record(r audit.Record) string {
	r.ID = audit.NewID()
	if r.Time.IsZero() {
		r.Time = time.Now()
	}
	check(b.log.Record(&r))
	return r.ID
}

// flush has the outcomes written, which otherwise wait a moment for the next record.
func (b *bench) flush() { b.record(audit.Record{Principal: "nobody", Decision: audit.Deny}) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func indexAll(x *Index) {
	for testkit.Must(x.Advance(context.Background())) {
	}
}

// searchAll pages through a search, and returns each attempt's id and outcome.
func searchAll(x *Index, f Filter, limit int) (found []string) {
	for before := (store.Cursor{}); ; {
		entries, next, err := x.Search(context.Background(), f, before, limit)
		check(err)
		for _, e := range entries {
			found = append(found, e.ID+" "+e.Outcome.Status)
		}
		if before = next; next == (store.Cursor{}) {
			return found
		}
	}
}

func counted(x *Index, f Filter, span store.Span) (sum int) {
	slots, _, err := x.Counts(context.Background(), f, span, time.Now())
	check(err)
	for _, tally := range slots {
		sum += tally.Calls()
	}
	return sum
}

// picks says in plain terms what a filter means.
func picks(f Filter, e *audit.Entry) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	_, code := e.Verdict()
	return is(f.Principal, e.Principal) && is(f.Tool, e.Tool) && is(f.Task, e.Task) && is(f.Code, code) &&
		(f.Agent == "" || slices.Contains(e.Chain, f.Agent)) && (f.Verdict == 0 || f.Verdict == VerdictOf(e)) &&
		(f.Rule == "" || slices.ContainsFunc(e.Would, func(w audit.Would) bool { return w.Rule == f.Rule }))
}

// However calls, outcomes and indexing interleave, a search and its counts agree with reading the whole log.
func TestIndexAgreesWithTheLog(t *testing.T) {
	eachDatabase(t, func(t *testing.T, url string) {
		b := newBench(t, url, audit.Options{SegmentSize: 64 << 10})
		x := b.open()
		testkit.Check(t, func(t *rapid.T) {
			pick := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
			start, person := endOf(b.dir()), audit.NewID()
			var running []string
			for range rapid.IntRange(1, 12).Draw(t, "steps") {
				r := audit.Record{
					Principal: person + pick("", "\x00%"), Tool: pick("read", "réad"), Task: pick("", "t"), Decision: audit.Allow,
					Chain: []string{"a", "b"}[:rapid.IntRange(0, 2).Draw(t, "hops")],
					Time:  time.Now().Add(-time.Duration(rapid.IntRange(0, 2).Draw(t, "age")) * 3 * time.Hour).Truncate(time.Second),
				}
				switch step := pick("allow", "waive", "deny", audit.StatusOK, audit.StatusRefused, "index"); {
				case step == "allow":
					running = append(running, b.record(r))
				case step == "waive":
					r.Would = []audit.Would{{Rule: "r1"}, {Rule: pick("r1", "r2")}}
					running = append(running, b.record(r))
				case step == "deny":
					r.Decision, r.Code = audit.Deny, pick("ceiling", "approval-required")
					b.record(r)
				case step == "index":
					indexAll(x)
				case len(running) > 0:
					check(b.log.Finish(running[0], audit.Outcome{Status: step, Code: map[string]string{audit.StatusRefused: "access-denied"}[step]}))
					running = running[1:]
				}
			}
			b.flush()
			indexAll(x)

			f := Filter{
				Principal: person, Agent: pick("", "", "b"), Tool: pick("", "", "read"), Task: pick("", "", "t"), Rule: pick("", "", "", "r2"),
				Code: pick("", "", "", "access-denied"), Verdict: rapid.SampledFrom([]Verdict{0, 0, 0, Allowed, Denied}).Draw(t, "verdict"),
			}
			var entries []*audit.Entry
			for e, err := range audit.Entries(b.dir(), start) {
				if check(err); picks(f, e) {
					entries = append(entries, e)
				}
			}
			slices.SortStableFunc(entries, func(a, b *audit.Entry) int { return a.Time.Compare(b.Time) })
			var want []string
			recent := 0
			for _, e := range slices.Backward(entries) {
				if want = append(want, e.ID+" "+e.Outcome.Status); time.Since(e.Time) < time.Hour {
					recent++
				}
			}
			if got := searchAll(x, f, 2); !slices.Equal(got, want) {
				t.Fatalf("found %q, want %q", got, want)
			}
			if hour, month := counted(x, f, store.LastHour), counted(x, f, store.LastMonth); hour != recent || month != len(want) {
				t.Fatalf("counted %d in an hour and %d in a month, want %d and %d", hour, month, recent, len(want))
			}
		})
	})
}

func endOf(dir string) audit.Position {
	_, end, err := audit.Last(dir, 0, nil)
	check(err)
	return end
}

func TestIndexersThatShareAStateCountEachCallOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, url string) {
		b := newBench(t, url, audit.Options{})
		var all sync.WaitGroup
		for range 3 {
			x := b.open()
			all.Go(func() {
				for range 20 {
					b.record(audit.Record{Principal: "alice", Decision: audit.Allow})
					indexAll(x)
				}
			})
		}
		all.Wait()
		x := b.open()
		if found, n := len(searchAll(x, Filter{}, 7)), counted(x, Filter{}, store.LastDay); found != 60 || n != 60 {
			t.Errorf("found %d and counted %d of 60", found, n)
		}
	})
}

func TestIndexFollowsRetention(t *testing.T) {
	t.Parallel()
	b := newBench(t, "", audit.Options{SegmentSize: 4 << 10})
	first := b.record(audit.Record{Principal: "alice", Decision: audit.Allow, Would: []audit.Would{{Rule: "old"}}})
	for range 60 {
		b.record(audit.Record{Principal: "alice", Decision: audit.Allow})
	}
	x := b.open()
	indexAll(x)
	check(os.Remove(testkit.Must(filepath.Glob(filepath.Join(b.dir(), "0*.jsonl")))[0]))
	left := 0
	for range audit.Entries(b.dir(), audit.Position{}) {
		left++
	}
	check(x.prune(t.Context()))
	if found, n := len(searchAll(x, Filter{}, 50)), counted(x, Filter{}, store.LastDay); left == 0 || left > 60 || found != left || n != left {
		t.Errorf("found %d and counted %d, and the log has %d", found, n, left)
	}
	if _, err := x.Entry(t.Context(), first); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the oldest call is still there: %v", err)
	}
	if rules := testkit.Must(x.Rules(t.Context(), "", store.LastDay, time.Now())); len(rules) != 0 {
		t.Errorf("its rule is still there: %v", rules)
	}
}

func TestNewestComesFromTheLogWhileTheIndexIsBehind(t *testing.T) {
	t.Parallel()
	b := newBench(t, "", audit.Options{})
	x := b.open()
	var want []string
	for i := range 6 {
		b.record(audit.Record{Principal: "bob", Decision: audit.Allow})
		if want = slices.Insert(want, 0, b.record(audit.Record{Principal: "alice", Decision: audit.Allow})); i == 2 {
			indexAll(x)
		}
	}
	entries, next, err := x.Newest(t.Context(), Filter{Principal: "alice"}, 4)
	check(err)
	rest, _, err := x.Search(t.Context(), Filter{Principal: "alice"}, next, 4)
	check(err)
	var got []string
	for _, e := range append(entries, rest...) {
		got = append(got, e.ID)
	}
	if !slices.Equal(got, want) || testkit.Must(x.Entry(t.Context(), want[0])).ID != want[0] {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNothingIsIndexedUntilSomeoneReads(t *testing.T) {
	t.Parallel()
	b := newBench(t, "", audit.Options{})
	x := b.open()
	b.record(audit.Record{Principal: "alice", Decision: audit.Allow})
	if x.db.Exists() {
		t.Fatal("there is an index already")
	}
	for progress := (Progress{Behind: 1}); progress.Behind > 0; progress = x.Refresh(t.Context()) {
		check(progress.Err)
	}
	if _, err := os.Stat(filepath.Join(b.state, store.FileName)); counted(x, Filter{}, store.LastDay) != 1 || err == nil {
		t.Error("the call is not counted, or indexing touched the database that calls use")
	}
}

func TestDamagedLinesArePassedOver(t *testing.T) {
	t.Parallel()
	b := newBench(t, "", audit.Options{})
	b.record(audit.Record{Principal: "alice", Decision: audit.Allow})
	path := testkit.Must(filepath.Glob(filepath.Join(b.dir(), "0*.jsonl")))[0]
	check(os.WriteFile(path, fmt.Appendf(nil, "junk\n%s%[1]s", testkit.Must(os.ReadFile(path))), 0o600))
	x := b.open()
	if indexAll(x); len(searchAll(x, Filter{}, 5)) != 1 {
		t.Errorf("found %v", searchAll(x, Filter{}, 5))
	}
}
