package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"time"
)

// searchLimit is how many attempts a search for several tags looks through.
// It keeps any search quick, however large the log.
var searchLimit = 12_000

// A Cursor is a place among the attempts, which are in order of time. The zero Cursor is after them all.
type Cursor struct {
	At  int64 // Unix microseconds
	Seq uint64
	Log string
}

// Cursor is the attempt's own place.
func (a *Attempt) Cursor() Cursor { return Cursor{a.At.UnixMicro(), a.Decision.Seq, a.Decision.Log} }

// A search walks the attempts that have its rarest tag, newest first, and tests each for the other tags.
type search struct {
	// where is a condition on trail_tags g and trail t, with args as its parameters.
	where string
	args  []any
	// stop is the last attempt that is looked at, if the limit leaves older ones.
	stop Cursor
}

const taggedAttempts = ` FROM trail_tags g JOIN trail t ON t.log = g.log AND t.seq = g.seq WHERE `

func newSearch(q session, tags []Tag, since time.Time, before Cursor) (s search, err error) {
	if before == (Cursor{}) {
		before.At = math.MaxInt64
	}
	rarest, err := rarestOf(q, tags)
	if err != nil {
		return s, err
	}
	s.where = `g.tag = $1 AND (g.at, g.seq, g.log) < ($2, $3, $4) AND (g.at, g.seq, g.log) >= ($5, $6, $7)`
	s.args = []any{int64(rarest), before.At, before.Seq, before.Log, after(since), 0, ""}
	if len(tags) == 1 {
		return s, nil
	}
	last, err := all(q, func(rows *sql.Rows) (c Cursor, err error) {
		err = rows.Scan(&c.At, &c.Seq, &c.Log)
		return c, err
	}, `SELECT g.at, g.seq, g.log FROM trail_tags g WHERE `+s.where+newestFirst+` LIMIT 2 OFFSET $8`, append(s.args, searchLimit-1)...)
	if len(last) == 2 {
		s.stop = last[0]
		copy(s.args[4:], []any{s.stop.At, s.stop.Seq, s.stop.Log})
	}
	for _, tag := range tags {
		if tag != rarest {
			s.where += ` AND t.tags LIKE ` + s.bind("%"+joinTags(tag)+"%")
		}
	}
	return s, err
}

const newestFirst = ` ORDER BY g.at DESC, g.seq DESC, g.log DESC`

func (s *search) bind(value any) (parameter string) {
	s.args = append(s.args, value)
	return fmt.Sprint("$", len(s.args))
}

func rarestOf(q session, tags []Tag) (Tag, error) {
	if len(tags) == 1 {
		return tags[0], nil
	}
	totals := make([]int64, len(tags))
	for i, tag := range tags {
		var err error
		totals[i], err = one(q, column[int64], `SELECT coalesce(sum(n), 0) FROM trail_counts WHERE step = $1 AND tag = $2`, LastMonth.Step.Microseconds(), int64(tag))
		if err != nil {
			return 0, err
		}
	}
	return tags[slices.Index(totals, slices.Min(totals))], nil
}

// Search returns up to limit attempts that have all the tags and come before a
// place, newest first. If there may be more, next is where to go on from. A
// search for several tags can stop short, and even return none, before the end.
func (t *Trail) Search(ctx context.Context, tags []Tag, before Cursor, limit int) (found []Attempt, next Cursor, err error) {
	err = t.store.read(ctx, func(q session) error {
		s, err := newSearch(q, tags, time.Time{}, before)
		if err != nil {
			return err
		}
		query := `SELECT ` + attemptColumns + taggedAttempts + s.where + newestFirst + ` LIMIT ` + s.bind(limit+1)
		found, err = all(q, scanAttempt, query, s.args...)
		if next = s.stop; len(found) > limit {
			found, next = found[:limit], found[limit-1].Cursor()
		}
		return err
	})
	return found, next, err
}

// A Count is how many attempts in one slot of a span had one verdict.
type Count struct{ Slot, Verdict, N int }

// Counts counts the attempts of a span that have all the tags. If the search
// for several tags stopped short, nothing before since is counted.
func (t *Trail) Counts(ctx context.Context, tags []Tag, span Span, now time.Time) (counts []Count, since time.Time, err error) {
	step, first := span.Step.Microseconds(), span.slot(span.Start(now))
	scan := func(rows *sql.Rows) (c Count, err error) {
		err = rows.Scan(&c.Slot, &c.Verdict, &c.N)
		return c, err
	}
	err = t.store.read(ctx, func(q session) error {
		if len(tags) == 1 {
			counts, err = all(q, scan, `SELECT slot - $3, verdict, n FROM trail_counts WHERE step = $1 AND tag = $2 AND slot BETWEEN $3 AND $4 AND n > 0`,
				step, int64(tags[0]), first, span.slot(now))
			return err
		}
		s, err := newSearch(q, tags, span.Start(now), Cursor{At: (span.slot(now) + 1) * step})
		if err != nil {
			return err
		}
		if s.stop != (Cursor{}) {
			since = time.UnixMicro(s.stop.At)
		}
		query := `SELECT g.at / ` + s.bind(step) + ` - ` + s.bind(first) + `, t.verdict, count(*)` + taggedAttempts + s.where + ` GROUP BY 1, 2`
		counts, err = all(q, scan, query, s.args...)
		return err
	})
	return counts, since, err
}

// A Total is how many attempts with one verdict had the tag of this name.
type Total struct {
	Name       string
	Verdict, N int
}

// Totals counts each tag of a family over a span, and returns the largest counts first.
func (t *Trail) Totals(ctx context.Context, family Tag, span Span, now time.Time, limit int) (totals []Total, err error) {
	err = t.store.read(ctx, func(q session) error {
		// In this order of tables, SQLite too starts from the family's few names.
		totals, err = all(q, func(rows *sql.Rows) (t Total, err error) {
			err = rows.Scan(&t.Name, &t.Verdict, &t.N)
			return t, err
		}, `SELECT m.name, c.verdict, sum(c.n) FROM trail_names m CROSS JOIN trail_counts c
			WHERE m.family = $1 AND c.step = $2 AND c.tag = m.tag AND c.slot >= $3 AND c.n > 0
			GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT $4`,
			int64(family), span.Step.Microseconds(), span.slot(span.Start(now)), limit)
		return err
	})
	return totals, err
}
