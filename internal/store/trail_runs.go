package store

import (
	"cmp"
	"database/sql"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sort"
	"strings"
	"time"
)

// A tag lists its attempts in runs, one a row, which takes a few bytes for each attempt.
// A run is never edited, so it may list one that has since gone or lost the tag.
const (
	runLength = 128
	// runSpan bounds how far past its start a search must look for runs that reach back to it.
	runSpan = int64(12 * time.Hour / time.Microsecond)
)

// A Cursor is a place among the attempts, which are in order of time. The zero Cursor is after them all.
type Cursor struct {
	At  int64 // Unix microseconds
	Seq uint64
	Log string
}

// Cursor is the attempt's own place.
func (a *Attempt) Cursor() Cursor { return Cursor{a.At.UnixMicro(), a.Decision.Seq, a.Decision.Log} }

func newestFirst(a, b Cursor) int {
	return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(b.Seq, a.Seq), strings.Compare(b.Log, a.Log))
}

// addRuns lists attempts, which are in one log's order, under their tags.
func addRuns(q session, lists []tagged) error {
	var rows []any
	for _, list := range lists {
		for rest := list.attempts; len(rest) > 0; {
			last := rest[len(rest)-1].Cursor()
			var earlier []byte
			previous, span := last, int64(0)
			rest = rest[:len(rest)-1]
			for n := 1; n < runLength && len(rest) > 0; n++ {
				c := rest[len(rest)-1].Cursor()
				if c.At > last.At || c.At < last.At-runSpan {
					break
				}
				earlier = binary.AppendVarint(binary.AppendVarint(earlier, previous.At-c.At), int64(previous.Seq-c.Seq))
				previous, span, rest = c, max(span, last.At-c.At), rest[:len(rest)-1]
			}
			rows = append(rows, int64(list.tag), last.At, int64(last.Seq), last.Log, span, earlier)
		}
	}
	// Only an attempt that changes is listed again, and that in a run of its own.
	return insert(q, `trail_tags (tag, at, seq, log, span, earlier)`, rows, `ON CONFLICT DO NOTHING`)
}

var errDamagedRun = errors.New("the index of the audit log is damaged")

// scanRun returns a run's places, with its key first.
func scanRun(rows *sql.Rows) ([]Cursor, error) {
	var c Cursor
	var earlier []byte
	if err := rows.Scan(&c.At, &c.Seq, &c.Log, &earlier); err != nil {
		return nil, err
	}
	return unpackRun(c, earlier)
}

func unpackRun(c Cursor, earlier []byte) ([]Cursor, error) {
	places := []Cursor{c}
	for len(earlier) > 0 {
		at, n := binary.Varint(earlier)
		seq, m := binary.Varint(earlier[max(n, 0):])
		if n <= 0 || m <= 0 {
			return nil, errDamagedRun
		}
		c.At, c.Seq, earlier = c.At-at, c.Seq-uint64(seq), earlier[n+m:]
		places = append(places, c)
	}
	return places, nil
}

// A walk gives the places that a tag lists between two others, newest first.
type walk struct {
	q      session
	tag    Tag
	since  int64
	before Cursor

	// read is the key of the last run that was read. Those after it list only older places.
	read    Cursor
	page    int
	ended   bool
	pending []Cursor
}

func newWalk(q session, tag Tag, since time.Time, before Cursor) *walk {
	if before == (Cursor{}) {
		before.At = math.MaxInt64
	}
	start := Cursor{At: min(before.At, math.MaxInt64-runSpan-1) + runSpan + 1}
	return &walk{q: q, tag: tag, since: after(since), before: before, read: start, page: 4}
}

// next returns n places, or fewer at the end, and whether any are left.
func (w *walk) next(n int) (places []Cursor, more bool, err error) {
	const mostRuns = 256
	for ; !w.ended && w.certain() <= n; w.page = min(4*w.page, mostRuns) {
		runs, err := all(w.q, scanRun, `SELECT at, seq, log, earlier FROM trail_tags
			WHERE tag = $1 AND (at, seq, log) < ($2, $3, $4) AND at >= $5 AND at - span <= $6
			ORDER BY at DESC, seq DESC, log DESC LIMIT $7`, int64(w.tag), w.read.At, w.read.Seq, w.read.Log, w.since, w.before.At, w.page)
		if err != nil {
			return nil, false, err
		}
		for _, run := range runs {
			w.read = run[0]
			w.pending = append(w.pending, slices.DeleteFunc(run, func(c Cursor) bool { return c.At < w.since || newestFirst(w.before, c) >= 0 })...)
		}
		slices.SortFunc(w.pending, newestFirst)
		w.pending, w.ended = slices.Compact(w.pending), len(runs) < w.page
	}
	n = min(n, len(w.pending))
	places, w.pending = w.pending[:n], w.pending[n:]
	return places, len(w.pending) > 0, nil
}

// certain counts the pending places that no unread run can come before.
func (w *walk) certain() int {
	return sort.Search(len(w.pending), func(i int) bool { return newestFirst(w.pending[i], w.read) > 0 })
}
