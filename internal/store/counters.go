package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/state"
)

// A Counter is the sum of what was spent under one name.
type Counter struct {
	Name  string
	Spent *big.Rat
}

// Counters lists the counters whose names start with prefix, in order of name.
// Those of a task start with "task/ID/". A window's sum includes spending that
// has left the window but is not yet cleared.
func (s *Store) Counters(ctx context.Context, prefix string) (list []Counter, err error) {
	from, to := keyRange(prefix)
	return readAll(ctx, s, scanCounter, `SELECT counter,
		(SELECT sum_before FROM spends WHERE counter = c.counter ORDER BY spent_at LIMIT 1),
		(SELECT sum_after FROM spends WHERE counter = c.counter ORDER BY spent_at DESC LIMIT 1)
		FROM (SELECT DISTINCT counter FROM spends WHERE counter >= $1 AND counter < $2) AS c ORDER BY counter`, from, to)
}

// decimal scans a sum, which is stored as decimal text.
type decimal struct{ *big.Rat }

func (d decimal) Scan(value any) error {
	text, _ := value.(string)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		d.SetInt64(n) // as most sums are, and far quicker
		return nil
	}
	return d.UnmarshalText(fmt.Appendf(nil, "%s", value))
}

func scanCounter(rows *sql.Rows) (c Counter, err error) {
	before, after := new(big.Rat), new(big.Rat)
	err = rows.Scan(&c.Name, decimal{before}, decimal{after})
	c.Spent = after.Sub(after, before)
	return c, err
}

func (t *tx) Spent(counter string, since time.Time) (*big.Rat, error) {
	atStart := new(big.Rat) // of the window, which is the sum now if nothing was spent in it
	last, err := all(t.session, func(rows *sql.Rows) (entry, error) { return scanEntry(rows, decimal{atStart}) },
		`SELECT spent_at, expires, sum_before, sum_after,
		coalesce((SELECT sum_before FROM spends WHERE counter = $1 AND spent_at > $2 ORDER BY spent_at LIMIT 1), sum_after)
		FROM spends WHERE counter = $1 ORDER BY spent_at DESC LIMIT 1`, key(counter), after(since))
	if err != nil {
		return nil, err
	}
	if t.latest == nil {
		t.latest = map[string][]entry{}
	}
	t.latest[counter] = last
	if len(last) == 0 {
		return new(big.Rat), nil
	}
	return atStart.Sub(last[0].after, atStart), nil
}

// An entry is what a counter lost at one instant.
type entry struct {
	at, expires   int64
	before, after *big.Rat
}

func scanEntry(rows *sql.Rows, others ...any) (entry, error) {
	e := entry{before: new(big.Rat), after: new(big.Rat)}
	err := rows.Scan(append([]any{&e.at, &e.expires, decimal{e.before}, decimal{e.after}}, others...)...)
	return e, err
}

// entriesFrom returns a counter's entry at or just before an instant, and any later ones:
// there are some if callers read the clock in one order and got the lock in another.
func (t *tx) entriesFrom(counter string, at int64) ([]entry, error) {
	if last, known := t.latest[counter]; known && (len(last) == 0 || last[0].at <= at) {
		return last, nil
	}
	return all(t.session, func(rows *sql.Rows) (entry, error) { return scanEntry(rows) },
		`SELECT spent_at, expires, sum_before, sum_after FROM spends
		WHERE counter = $1 AND spent_at >= coalesce((SELECT max(spent_at) FROM spends WHERE counter = $1 AND spent_at <= $2), $2)
		ORDER BY spent_at`, key(counter), at)
}

func (t *tx) Spend(s state.Spend) error {
	counter, at := key(s.Counter), s.At.UnixMicro()
	entries, err := t.entriesFrom(s.Counter, at)
	delete(t.latest, s.Counter)
	if err != nil {
		return err
	}
	if len(entries) == 0 || entries[0].at != at {
		sum := new(big.Rat)
		if len(entries) > 0 && entries[0].at < at {
			sum, entries = entries[0].after, entries[1:]
		} else if len(entries) > 0 {
			sum = entries[0].before
		}
		entries = slices.Insert(entries, 0, entry{at, math.MinInt64, sum, sum})
	}
	for i, e := range entries {
		if i > 0 {
			e.before = new(big.Rat).Add(e.before, s.Amount)
		}
		e.after = new(big.Rat).Add(e.after, s.Amount)
		if expires := s.Expires.UnixMicro(); i == 0 && expires > e.expires {
			err = t.send(`INSERT INTO spends (counter, spent_at, sum_before, sum_after, expires) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (counter, spent_at) DO UPDATE SET sum_after = excluded.sum_after, expires = excluded.expires`,
				counter, e.at, phrase.Decimal(e.before), phrase.Decimal(e.after), expires)
		} else {
			// Leaving the expiry alone saves writing a page of its index.
			err = t.send(`UPDATE spends SET sum_before = $3, sum_after = $4 WHERE counter = $1 AND spent_at = $2`,
				counter, e.at, phrase.Decimal(e.before), phrase.Decimal(e.after))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
