package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestLongSearchStopsAndGoesOn(t *testing.T) {
	defer func(limit int) { searchLimit = limit }(searchLimit)
	searchLimit = 10
	eachDatabase(t, func(t *testing.T, p place) {
		trail := testkit.Must(OpenTrail(t.Context(), p.dir, p.url))
		defer trail.Close()
		// Each tag is common, but only the two oldest attempts have both.
		b, now := new(Batch), time.Now()
		for i := range 60 {
			b.Through = audit.Position{Log: "log", Seq: uint64(i + 1)}
			a := Attempt{ID: fmt.Sprint(i), At: now, Decision: b.Through, Verdict: 1, Tags: []Tag{Tag(i % 2)}}
			if i < 2 {
				a.Tags = []Tag{0, 1}
			}
			b.Attempts = append(b.Attempts, a)
		}
		testkit.NoError(t, trail.Add(t.Context(), b))

		var pages []int
		for before := (Cursor{}); len(pages) == 0 || before != (Cursor{}); {
			found, next, err := trail.Search(t.Context(), []Tag{0, 1}, before, 5)
			testkit.NoError(t, err)
			pages, before = append(pages, len(found)), next
		}
		if got := fmt.Sprint(pages); got != "[0 0 1 1]" {
			t.Errorf("the pages held %s", got)
		}
		if _, since, err := trail.Counts(t.Context(), []Tag{0, 1}, LastHour, now); err != nil || since.IsZero() {
			t.Errorf("counts that stop short do not say so: %v", err)
		}
	})
}

// Runs of several logs overlap in time, and a log's own times are out of order.
func TestSearchPagesThroughOverlappingRuns(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		trail := testkit.Must(OpenTrail(t.Context(), p.dir, p.url))
		defer trail.Close()
		random, now := rand.New(rand.NewPCG(1, 1)), time.Now()
		var want []Cursor
		for log, apart := range map[string]time.Duration{"a": 0, "b": time.Second, "c": time.Hour} {
			b := new(Batch)
			for i := range 3 * runLength {
				b.Through = audit.Position{Log: log, Seq: uint64(i + 1)}
				at := now.Add(time.Duration(i-runLength+random.IntN(5)) * apart)
				a := Attempt{ID: fmt.Sprint(log, i), At: at, Decision: b.Through, Verdict: 1, Tags: []Tag{7}}
				if b.Attempts = append(b.Attempts, a); log != "b" || i >= 200 {
					want = append(want, a.Cursor())
				}
			}
			testkit.NoError(t, trail.Add(t.Context(), b))
		}
		testkit.NoError(t, trail.Forget(t.Context(), "b", 201))
		slices.SortFunc(want, newestFirst)
		var got []Cursor
		for before := (Cursor{}); got == nil || before != (Cursor{}); {
			found, next, err := trail.Search(t.Context(), []Tag{7}, before, 50)
			testkit.NoError(t, err)
			for _, a := range found {
				got = append(got, a.Cursor())
			}
			before = next
		}
		if !slices.Equal(got, want) {
			t.Errorf("found %d attempts, which are not the %d in order", len(got), len(want))
		}
	})
}

func TestIndexOfAnOlderSchemaIsKept(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		p.atVersion(t, TrailFileName, 3, `INSERT INTO trail VALUES ('log', 1, 1, 90, 0, 0, 0, 'old', 5, 1, ' 7 '); INSERT INTO trail_tags VALUES (7, 5, 1, 'log');
			INSERT INTO trail_counts VALUES (86400000000, 7, 0, 1, 1)`)
		trail := testkit.Must(OpenTrail(t.Context(), p.dir, p.url))
		defer trail.Close()
		if found, _, err := trail.Search(t.Context(), []Tag{7}, Cursor{}, 5); err != nil || len(found) != 1 || found[0].ID != "old" {
			t.Errorf("found %v, %v", found, err)
		}
		if counts, _, err := trail.Counts(t.Context(), []Tag{7}, LastMonth, time.UnixMicro(5)); err != nil || len(counts) != 1 || counts[0].N != 1 {
			t.Errorf("counted %v, %v", counts, err)
		}
	})
}

func FuzzUnpackRun(f *testing.F) {
	f.Add([]byte{2, 2, 0x80})
	f.Fuzz(func(t *testing.T, earlier []byte) {
		if places, err := unpackRun(Cursor{}, earlier); (err == nil) != (places != nil) || len(places) > 1+len(earlier)/2 {
			t.Errorf("%x holds %d places: %v", earlier, len(places), err)
		}
	})
}

func TestTickets(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		s, ctx := p.open(t), t.Context()
		good := testkit.Must(s.AddTicket(ctx, LinkTicket, Ticket{Principal: "alice", Expires: time.Now().Add(time.Hour)}))
		old := testkit.Must(s.AddTicket(ctx, LinkTicket, Ticket{Principal: "alice", Expires: time.Now().Add(-time.Second)}))
		for _, try := range []struct {
			what         string
			kind         TicketKind
			secret, want string
		}{
			{"expired", LinkTicket, old, ""}, {"as another kind", SessionTicket, good, ""}, {"empty", LinkTicket, "", ""},
			{"first", LinkTicket, good, "alice"}, {"again", LinkTicket, good, ""},
		} {
			if ticket, err := s.TakeTicket(ctx, try.kind, try.secret); ticket.Principal != try.want || (err == nil) != (try.want != "") {
				t.Errorf("%s: got %v, %v", try.what, ticket, err)
			}
		}
	})
}
