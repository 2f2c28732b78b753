package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/audit"
)

const (
	trailLock = "trail"
	// forgetBatch keeps each hold on the lock short.
	forgetBatch = 1000
)

// ErrIndexed reports a batch that another process got to first.
var ErrIndexed = errors.New("these lines are already indexed")

// A Batch is what a run of lines from one log adds to the index.
type Batch struct {
	// After is the line that the log was indexed through, and Through the batch's last.
	After   uint64
	Through audit.Position
	// A shared index also needs the lines, a checkpoint of the last, and the key that signed them.
	Lines     []audit.Line
	Head, Key []byte
	// Attempts are new, and in the log's order.
	Attempts []Attempt
	// Changed holds the attempts of earlier batches that an outcome has classed anew, by id.
	Changed map[string]Change
	// Outcomes says where the outcomes of earlier batches' attempts are, by id.
	Outcomes map[string]audit.Position
	Names    map[Member]string
}

// A Change is an attempt as the index has it, and as it is now.
type Change struct{ Was, Is Attempt }

// A Member is a tag that is listed, by name, with the others of its family.
type Member struct{ Family, Tag Tag }

// Add stores a batch, whole and once.
func (t *Trail) Add(ctx context.Context, b *Batch) error {
	return t.store.write(ctx, trailLock, func(q session) error {
		log := b.Through.Log
		through, err := one(q, column[uint64], `SELECT coalesce(max(seq), 0) FROM trail_logs WHERE log = $1`, log)
		if err != nil {
			return err
		}
		if through != b.After {
			return ErrIndexed
		}
		if t.Shared {
			if err := claimKeys(q, b.Key); err != nil {
				return err
			}
		}
		for _, c := range b.Changed {
			if err := replaceAttempt(q, c); err != nil {
				return err
			}
		}
		for id, p := range b.Outcomes {
			if _, err := q.exec(`UPDATE trail SET end_seq = $2, end_segment = $3, end_byte = $4 WHERE id = $1`, id, p.Seq, p.Segment, p.Offset); err != nil {
				return err
			}
		}
		var lines, names []any
		for _, line := range b.Lines {
			lines = append(lines, log, line.Position.Seq, line.Text)
		}
		for member, name := range b.Names {
			names = append(names, int64(member.Family), int64(member.Tag), []byte(name))
		}
		return steps(
			func() error { return addAttempts(q, b.Attempts) },
			func() error { return insert(q, `trail_lines (log, seq, line)`, lines, ``) },
			func() error { return insert(q, `trail_names (family, tag, name)`, names, `ON CONFLICT DO NOTHING`) },
			func() error {
				return insert(q, `trail_logs (log, seq, segment, byte, head)`, []any{log, b.Through.Seq, b.Through.Segment, b.Through.Offset, b.Head},
					`ON CONFLICT (log) DO UPDATE SET seq = excluded.seq, segment = excluded.segment, byte = excluded.byte, head = excluded.head`)
			})
	})
}

// tagged is a tag with those attempts, of some list, that have it.
type tagged struct {
	tag      Tag
	attempts []*Attempt
}

// byTag is in order of tag, so that rows which are written together lie together.
func byTag(attempts []Attempt) (lists []tagged) {
	places := map[Tag]int{}
	for i := range attempts {
		for _, tag := range attempts[i].Tags {
			place, ok := places[tag]
			if !ok {
				place, places[tag], lists = len(lists), len(lists), append(lists, tagged{tag: tag})
			}
			lists[place].attempts = append(lists[place].attempts, &attempts[i])
		}
	}
	slices.SortFunc(lists, func(a, b tagged) int { return cmp.Compare(a.tag, b.tag) })
	return lists
}

func addAttempts(q session, attempts []Attempt) error {
	var rows []any
	for some := range slices.Chunk(attempts, 16*insertRows) {
		rows = rows[:0]
		for _, a := range some {
			d, o := a.Decision, a.Outcome
			rows = append(rows, d.Log, int64(d.Seq), int64(d.Segment), d.Offset, int64(o.Seq), int64(o.Segment), o.Offset,
				a.ID, a.At.UnixMicro(), int64(a.Verdict), joinTags(a.Tags...))
		}
		if err := insert(q, `trail (log, seq, segment, byte, end_seq, end_segment, end_byte, id, at, verdict, tags)`, rows, ``); err != nil {
			return err
		}
	}
	lists := byTag(attempts)
	return steps(func() error { return addRuns(q, lists) }, func() error { return count(q, lists, +1) })
}

func replaceAttempt(q session, c Change) error {
	if n, err := q.exec(`DELETE FROM trail WHERE log = $1 AND seq = $2`, c.Was.Decision.Log, c.Was.Decision.Seq); err != nil || n == 0 {
		return err
	}
	return steps(func() error { return count(q, byTag([]Attempt{c.Was}), -1) }, func() error { return addAttempts(q, []Attempt{c.Is}) })
}

// removeAttempts takes out a log's oldest attempts, through a number but no more than limit, and reports whether it reached that.
func removeAttempts(q session, log string, through int64, limit int) (more bool, err error) {
	old, err := all(q, scanAttempt, `SELECT `+attemptColumns+` FROM trail t WHERE t.log = $1 AND t.seq <= $2 ORDER BY t.seq LIMIT $3`, log, through, limit)
	if err != nil || len(old) == 0 {
		return false, err
	}
	for _, table := range []string{"trail", "trail_tags"} {
		if _, err := q.exec(`DELETE FROM `+table+` WHERE log = $1 AND seq <= $2`, log, old[len(old)-1].Decision.Seq); err != nil {
			return false, err
		}
	}
	return len(old) == limit, count(q, byTag(old), -1)
}

// count adds the attempts to the counts, or with a sign of -1 takes them away.
func count(q session, lists []tagged, sign int64) error {
	type cell struct{ slot, tag, verdict, n int64 }
	var cells []cell
	var rows []any
	now := time.Now()
	for _, span := range append(slices.Clip(shortSpans), LastMonth) {
		start := span.Start(now)
		cells = cells[:0]
		for _, list := range lists {
			sums := map[[2]int64]int64{}
			for _, a := range list.attempts {
				if span == LastMonth || !a.At.Before(start) {
					sums[[2]int64{span.slot(a.At), int64(a.Verdict)}] += sign
				}
			}
			for key, n := range sums {
				cells = append(cells, cell{key[0], int64(list.tag), key[1], n})
			}
		}
		slices.SortFunc(cells, func(a, b cell) int { return cmp.Or(cmp.Compare(a.slot, b.slot), cmp.Compare(a.tag, b.tag)) })
		for _, c := range cells {
			rows = append(rows, span.Step.Microseconds(), c.tag, c.slot, c.verdict, c.n)
		}
	}
	return insert(q, `trail_counts (step, tag, slot, verdict, n)`, rows, `ON CONFLICT (step, slot, tag, verdict) DO UPDATE SET n = trail_counts.n + excluded.n`)
}

// Forget drops what a log had before a line, once retention has removed that from the log. A shared index has [Trail.Expire] instead.
func (t *Trail) Forget(ctx context.Context, log string, before uint64) error {
	for more := true; more; {
		err := t.store.write(ctx, trailLock, func(q session) (err error) {
			more, err = removeAttempts(q, log, int64(before)-1, forgetBatch)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Tidy drops the counts that have left their span or reached zero, and the names of tags that nothing has.
func (t *Trail) Tidy(ctx context.Context, now time.Time) error {
	return t.store.write(ctx, trailLock, func(q session) error {
		for _, span := range shortSpans {
			if _, err := q.exec(`DELETE FROM trail_counts WHERE step = $1 AND slot < $2`, span.Step.Microseconds(), span.slot(span.Start(now))); err != nil {
				return err
			}
		}
		if _, err := q.exec(`DELETE FROM trail_counts WHERE n <= 0`); err != nil {
			return err
		}
		_, err := q.exec(`DELETE FROM trail_names WHERE NOT EXISTS (SELECT 1 FROM trail_tags g WHERE g.tag = trail_names.tag)`)
		return err
	})
}
