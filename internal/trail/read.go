package trail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/store"
)

const (
	// tailEntries is how far back the log itself is read while the index is behind.
	tailEntries = 1000
	// maxTotals bounds the rules of a rollout and the chains of a task.
	maxTotals = 500
	// maxDays bounds how far back the chains of a task are counted.
	maxDays = 3660
)

// Search returns up to limit attempts before a place, newest first. If there
// may be more, next is where to go on from: see [store.Trail.Search].
func (x *Index) Search(ctx context.Context, f Filter, before store.Cursor, limit int) (entries []*audit.Entry, next store.Cursor, err error) {
	found, next, err := x.db.Search(ctx, f.tags(), before, limit)
	if err != nil {
		return nil, next, err
	}
	matches := f.matcher()
	for i := range found {
		e, err := x.read(ctx, &found[i])
		if err != nil && !isGone(err) {
			return nil, next, err
		}
		// The log has the last word on whose record it is.
		if err == nil && matches(e) {
			entries = append(entries, e)
		}
	}
	return entries, next, nil
}

// Newest is the first page of [Index.Search] for an index that is behind: it adds what is at the end of the log.
func (x *Index) Newest(ctx context.Context, f Filter, limit int) (entries []*audit.Entry, next store.Cursor, err error) {
	if entries, err = x.tail(); err != nil {
		return nil, next, err
	}
	matches := f.matcher()
	entries = slices.DeleteFunc(entries, func(e *audit.Entry) bool { return !matches(e) })
	if len(entries) <= limit {
		var indexed []*audit.Entry
		if indexed, next, err = x.Search(ctx, f, store.Cursor{}, limit); err != nil {
			return nil, next, err
		}
		entries = append(entries, indexed...)
	}
	slices.SortStableFunc(entries, func(a, b *audit.Entry) int {
		return cmp.Or(cmp.Compare(b.Time.UnixMicro(), a.Time.UnixMicro()), cmp.Compare(b.Position.Seq, a.Position.Seq))
	})
	if entries = slices.CompactFunc(entries, func(a, b *audit.Entry) bool { return a.ID == b.ID }); len(entries) > limit {
		last := entries[limit-1]
		entries, next = entries[:limit], (&store.Attempt{At: last.Time, Decision: last.Position}).Cursor()
	}
	return entries, next, nil
}

func (x *Index) tail() ([]*audit.Entry, error) {
	entries, _, err := audit.Last(x.dir, tailEntries, func(*audit.Entry) bool { return true })
	if audit.IsLineError(err) {
		err = nil
	}
	return entries, err
}

// Entry returns the attempt with this id, or [store.ErrNotFound].
func (x *Index) Entry(ctx context.Context, id string) (e *audit.Entry, err error) {
	a, err := x.db.Attempt(ctx, id)
	if err == nil {
		e, err = x.read(ctx, &a)
	}
	if !isGone(err) {
		return e, err
	}
	newest, err := x.tail()
	if i := slices.IndexFunc(newest, func(e *audit.Entry) bool { return e.ID == id }); i >= 0 {
		return newest[i], nil
	}
	return nil, cmp.Or(err, store.ErrNotFound)
}

func isGone(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, audit.ErrGone)
}

// read returns what the log says of an attempt.
func (x *Index) read(ctx context.Context, a *store.Attempt) (*audit.Entry, error) {
	decision, err := x.event(ctx, a.Decision)
	if err != nil {
		return nil, err
	}
	if decision.Record == nil {
		return nil, audit.ErrGone
	}
	e := &audit.Entry{Record: *decision.Record, Position: a.Decision, Outcome: audit.Outcome{Status: audit.StatusUnknown}}
	if e.Decision == audit.Deny {
		e.Outcome.Status = audit.StatusDenied
	}
	if a.Outcome.Seq != 0 {
		end, err := x.event(ctx, a.Outcome)
		if err != nil && !isGone(err) {
			return nil, err
		}
		if end.Outcome != nil {
			e.Outcome = *end.Outcome
		}
	}
	return e, nil
}

func (x *Index) event(ctx context.Context, p audit.Position) (event audit.Event, err error) {
	var line []byte
	if x.db.Shared {
		line, err = x.db.Line(ctx, p)
	} else {
		line, err = audit.LineAt(x.dir, p)
	}
	if err != nil {
		return event, err
	}
	if event, err = audit.ParseLine(line); err != nil {
		err = fmt.Errorf("%w: %w", audit.ErrGone, err)
	}
	return event, err
}

// A Tally counts attempts by [Verdict].
type Tally [verdicts]int

// Calls is the sum, without [NoCall].
func (t Tally) Calls() int { return t[Allowed] + t[Waived] + t[Asked] + t[Denied] }

// Counts returns a tally for each slot of a span. If since is set, nothing before it was counted.
func (x *Index) Counts(ctx context.Context, f Filter, span store.Span, now time.Time) (slots []Tally, since time.Time, err error) {
	// Counts are kept by verdict anyway, and a search for fewer tags goes further.
	only := f.Verdict
	f.Verdict = 0
	counts, since, err := x.db.Counts(ctx, f.tags(), span, now)
	slots = make([]Tally, span.Slots)
	for _, c := range counts {
		if only == 0 || only == Verdict(c.Verdict) {
			slots[c.Slot][c.Verdict] += c.N
		}
	}
	return slots, since, err
}

// A Group is the attempts that share a rule or a chain.
type Group struct {
	Name  string
	Tally Tally
}

// Chain splits the name of one of [Index.Chains].
func (g Group) Chain() []string {
	return strings.FieldsFunc(g.Name, func(r rune) bool { return string(r) == chainSeparator })
}

// Rules groups what audit mode held back in a span by rule, most first, for one person or for everyone.
func (x *Index) Rules(ctx context.Context, principal string, span store.Span, now time.Time) ([]Group, error) {
	return x.groups(ctx, ruleOf(principal, "").Family, span, now)
}

// Chains groups the calls of a task that was issued at the given time by their chain of agents.
func (x *Index) Chains(ctx context.Context, principal, task string, issued, now time.Time) ([]Group, error) {
	day := store.LastMonth.Step
	return x.groups(ctx, chainOf(principal, task, "").Family, store.Span{Step: day, Slots: min(max(0, int(now.Sub(issued)/day))+2, maxDays)}, now)
}

func (x *Index) groups(ctx context.Context, family store.Tag, span store.Span, now time.Time) (groups []Group, err error) {
	totals, err := x.db.Totals(ctx, family, span, now, maxTotals)
	for _, t := range totals {
		i := slices.IndexFunc(groups, func(g Group) bool { return g.Name == t.Name })
		if i < 0 {
			i, groups = len(groups), append(groups, Group{Name: t.Name})
		}
		groups[i].Tally[t.Verdict] += t.N
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return b.Tally.Calls() - a.Tally.Calls() })
	return groups, err
}
