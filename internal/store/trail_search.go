package store

import (
	"context"
	"database/sql"
	"fmt"
	"math/bits"
	"slices"
	"time"
)

// searchLimit is how many attempts a search looks through.
// It keeps any search quick, however large the log.
var searchLimit = 12_000

// searchStep is the most attempts that one statement tests.
const searchStep = 512

// search walks the attempts that have the rarest of the tags, newest first, starting with as many as first.
// Until visit has had enough, it gives it conditions on trail t that pick those with all the tags.
// It returns the last place that it looked at, if it left older ones.
func search(q session, tags []Tag, since time.Time, before Cursor, first int, visit func(where string, args []any) (enough bool, err error)) (stop Cursor, err error) {
	rarest, err := rarestOf(q, tags)
	if err != nil {
		return stop, err
	}
	w := newWalk(q, rarest, since, before)
	for left, step := searchLimit, first; ; step = searchStep {
		places, more, err := w.next(min(step, left))
		if err != nil {
			return Cursor{}, err
		}
		byLog, enough := map[string][]int64{}, false
		for _, c := range places {
			byLog[c.Log] = append(byLog[c.Log], int64(c.Seq))
		}
		for log, seqs := range byLog {
			if enough, err = visit(having(tags, log, seqs)); err != nil {
				return Cursor{}, err
			}
		}
		if !more {
			return Cursor{}, nil
		}
		if left -= len(places); enough || left == 0 {
			return places[len(places)-1], nil
		}
	}
}

// having is the condition that picks, of some attempts of a log, those that have all the tags.
func having(tags []Tag, log string, seqs []int64) (where string, args []any) {
	args = []any{log}
	// Filled up to a power of two, the lists make few different statements.
	n := 1 << bits.Len(uint(len(seqs)-1))
	for i := range n {
		args = append(args, seqs[i%len(seqs)])
	}
	where = `t.log = $1 AND t.seq IN ` + parameters(2, n)
	// PostgreSQL would read a small table whole for each step. SQLite would read the range, so that must be short.
	if low, high := slices.Min(seqs), slices.Max(seqs); high-low < 8*int64(n) {
		args = append(args, low, high)
		where += fmt.Sprintf(` AND t.seq BETWEEN $%d AND $%d`, n+2, n+3)
	}
	for _, tag := range tags {
		args = append(args, "%"+joinTags(tag)+"%")
		where += fmt.Sprint(` AND t.tags LIKE $`, len(args))
	}
	return where, args
}

// rarestOf goes by the last month.
func rarestOf(q session, tags []Tag) (Tag, error) {
	if len(tags) == 1 {
		return tags[0], nil
	}
	totals := make([]int64, len(tags))
	for i, tag := range tags {
		where, args := LastMonth.counts(time.Now(), int64(tag))
		var err error
		totals[i], err = one(q, column[int64], `SELECT coalesce(sum(n), 0) FROM trail_counts c WHERE c.tag = $1 AND `+where, args...)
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
		next, err = search(q, tags, time.Time{}, before, limit+1, func(where string, args []any) (bool, error) {
			some, err := all(q, scanAttempt, `SELECT `+attemptColumns+` FROM trail t WHERE `+where, args...)
			found = append(found, some...)
			return len(found) > limit, err
		})
		slices.SortFunc(found, func(a, b Attempt) int { return newestFirst(a.Cursor(), b.Cursor()) })
		if len(found) > limit {
			found, next = found[:limit], found[limit-1].Cursor()
		}
		return err
	})
	return found, next, err
}

// counts is the condition that picks the span's rows of trail_counts c, with its parameters after the given ones.
// It names each slot, so that a tag's rows are looked up and not searched for.
func (s Span) counts(now time.Time, given ...any) (where string, args []any) {
	args = append(given, s.Step.Microseconds())
	where = fmt.Sprintf(`c.step = $%d AND c.slot IN %s AND c.n > 0`, len(args), parameters(len(args)+1, s.Slots))
	for i := range s.Slots {
		args = append(args, s.slot(now)-int64(i))
	}
	return where, args
}

// A Count is a number of attempts in one slot of a span that had one verdict. Those of a slot and verdict add up.
type Count struct{ Slot, Verdict, N int }

// Counts counts the attempts of a span that have all the tags. If the search
// for several tags stopped short, nothing before since is counted.
func (t *Trail) Counts(ctx context.Context, tags []Tag, span Span, now time.Time) (counts []Count, since time.Time, err error) {
	step, first := span.Step.Microseconds(), span.slot(span.Start(now))
	scan := func(rows *sql.Rows) (c Count, err error) {
		err = rows.Scan(&c.Slot, &c.Verdict, &c.N)
		c.Slot -= int(first)
		return c, err
	}
	err = t.store.read(ctx, func(q session) error {
		if len(tags) == 1 {
			where, args := span.counts(now, int64(tags[0]))
			counts, err = all(q, scan, `SELECT slot, verdict, n FROM trail_counts c WHERE c.tag = $1 AND `+where, args...)
			return err
		}
		columns := fmt.Sprintf(`t.at / %d, t.verdict, count(*)`, step)
		stop, err := search(q, tags, span.Start(now), Cursor{At: (span.slot(now) + 1) * step}, searchStep, func(where string, args []any) (bool, error) {
			some, err := all(q, scan, `SELECT `+columns+` FROM trail t WHERE `+where+` GROUP BY 1, 2`, args...)
			counts = append(counts, some...)
			return false, err
		})
		if stop != (Cursor{}) {
			since = time.UnixMicro(stop.At)
		}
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
	where, args := span.counts(now, int64(family), limit)
	// In this order of tables, SQLite too starts from the family's few names.
	return readAll(ctx, t.store, func(rows *sql.Rows) (t Total, err error) {
		err = rows.Scan(&t.Name, &t.Verdict, &t.N)
		return t, err
	}, `SELECT m.name, c.verdict, sum(c.n) FROM trail_names m CROSS JOIN trail_counts c
		WHERE m.family = $1 AND c.tag = m.tag AND `+where+` GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT $2`, args...)
}
