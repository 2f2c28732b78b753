package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/audit"
)

func TestLongSearchStopsAndGoesOn(t *testing.T) {
	defer func(limit int) { searchLimit = limit }(searchLimit)
	searchLimit = 10
	eachDatabase(t, func(t *testing.T, p place) {
		trail := must(OpenTrail(t.Context(), p.dir, p.url))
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
		check(t, trail.Add(t.Context(), b))

		var pages []int
		for before := (Cursor{}); len(pages) == 0 || before != (Cursor{}); {
			found, next, err := trail.Search(t.Context(), []Tag{0, 1}, before, 5)
			check(t, err)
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

func TestTickets(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		s, ctx := p.open(t), t.Context()
		good := must(s.AddTicket(ctx, LinkTicket, Ticket{Principal: "alice", Expires: time.Now().Add(time.Hour)}))
		old := must(s.AddTicket(ctx, LinkTicket, Ticket{Principal: "alice", Expires: time.Now().Add(-time.Second)}))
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
