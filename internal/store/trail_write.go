package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/audit"
)

const (
	trailLock = "trail"
	// forgetBatch keeps each hold on the lock short.
	forgetBatch = 1000
	// insertRows is the most rows in one statement.
	insertRows = 64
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
	// Attempts are added, after the rows in Replaced are taken out.
	Attempts, Replaced []Attempt
	// Outcomes says where the outcomes of earlier batches' attempts are, by id.
	Outcomes map[string]audit.Position
	Names    map[Member]string
}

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
			err = claimKeys(q, b.Key)
		} else {
			// Ids are random, so a large batch touches most pages of their index.
			_, err = q.exec(`PRAGMA cache_size = -32768`)
		}
		if err != nil {
			return err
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
			func() error { return removeAttempts(q, b.Replaced) },
			func() error { return addAttempts(q, b.Attempts) },
			func() error { return insert(q, `trail_lines (log, seq, line)`, lines, ``) },
			func() error { return insert(q, `trail_names (family, tag, name)`, names, `ON CONFLICT DO NOTHING`) },
			func() error {
				return insert(q, `trail_logs (log, seq, segment, byte, head)`, []any{log, b.Through.Seq, b.Through.Segment, b.Through.Offset, b.Head},
					`ON CONFLICT (log) DO UPDATE SET seq = excluded.seq, segment = excluded.segment, byte = excluded.byte, head = excluded.head`)
			})
	})
}

func steps(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func addAttempts(q session, attempts []Attempt) error {
	type tagged struct {
		tag Tag
		*Attempt
	}
	var byTag []tagged
	var rows, tags []any
	for i := range attempts {
		a := &attempts[i]
		d, o := a.Decision, a.Outcome
		rows = append(rows, d.Log, int64(d.Seq), int64(d.Segment), d.Offset, int64(o.Seq), int64(o.Segment), o.Offset,
			a.ID, a.At.UnixMicro(), int64(a.Verdict), joinTags(a.Tags...))
		for _, tag := range a.Tags {
			byTag = append(byTag, tagged{tag, a})
		}
	}
	// In the order of their key, they fill one page at a time.
	slices.SortFunc(byTag, func(a, b tagged) int {
		return cmp.Or(cmp.Compare(a.tag, b.tag), cmp.Compare(a.Decision.Seq, b.Decision.Seq))
	})
	for _, t := range byTag {
		tags = append(tags, int64(t.tag), t.At.UnixMicro(), int64(t.Decision.Seq), t.Decision.Log)
	}
	return steps(
		func() error {
			return insert(q, `trail (log, seq, segment, byte, end_seq, end_segment, end_byte, id, at, verdict, tags)`, rows, ``)
		},
		func() error { return insert(q, `trail_tags (tag, at, seq, log)`, tags, ``) },
		func() error { return count(q, attempts, +1) })
}

func removeAttempts(q session, attempts []Attempt) error {
	for _, a := range attempts {
		if _, err := q.exec(`DELETE FROM trail WHERE log = $1 AND seq = $2`, a.Decision.Log, a.Decision.Seq); err != nil {
			return err
		}
		var tags []any
		for _, tag := range a.Tags {
			tags = append(tags, int64(tag))
		}
		if _, err := q.exec(`DELETE FROM trail_tags WHERE at = $1 AND seq = $2 AND log = $3 AND tag IN `+parameters(4, len(tags)),
			append([]any{a.At.UnixMicro(), a.Decision.Seq, a.Decision.Log}, tags...)...); err != nil {
			return err
		}
	}
	return count(q, attempts, -1)
}

// count adds the attempts to the counts, or with a sign of -1 takes them away.
func count(q session, attempts []Attempt, sign int64) error {
	type cell struct{ step, tag, slot, verdict int64 }
	sums, now := map[cell]int64{}, time.Now()
	for _, span := range append(slices.Clip(shortSpans), LastMonth) {
		start := span.Start(now)
		for _, a := range attempts {
			if span != LastMonth && a.At.Before(start) {
				continue
			}
			for _, tag := range a.Tags {
				sums[cell{span.Step.Microseconds(), int64(tag), span.slot(a.At), int64(a.Verdict)}] += sign
			}
		}
	}
	var rows []any
	for c, n := range sums {
		rows = append(rows, c.step, c.tag, c.slot, c.verdict, n)
	}
	return insert(q, `trail_counts (step, tag, slot, verdict, n)`, rows, `ON CONFLICT (step, tag, slot, verdict) DO UPDATE SET n = trail_counts.n + excluded.n`)
}

// insert adds rows, given as one list of values. Each statement takes a power
// of two of them, so that few statements are ever prepared.
func insert(q session, into string, values []any, onConflict string) error {
	width := strings.Count(into, ",") + 1
	statements := map[int]string{}
	for len(values) > 0 {
		n := 1 << (bits.Len(uint(min(len(values)/width, insertRows))) - 1)
		if statements[n] == "" {
			rows := make([]string, n)
			for i := range rows {
				rows[i] = parameters(i*width+1, width)
			}
			statements[n] = `INSERT INTO ` + into + ` VALUES ` + strings.Join(rows, ", ") + ` ` + onConflict
		}
		if _, err := q.exec(statements[n], values[:n*width]...); err != nil {
			return err
		}
		values = values[n*width:]
	}
	return nil
}

// parameters returns a list such as ($4, $5, $6).
func parameters(first, n int) string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprint("$", first+i)
	}
	return "(" + strings.Join(list, ", ") + ")"
}

// Forget drops what a log had before a line, once retention has removed that from the log. A shared index has [Trail.Expire] instead.
func (t *Trail) Forget(ctx context.Context, log string, before uint64) error {
	for more := true; more; {
		err := t.store.write(ctx, trailLock, func(q session) error {
			old, err := all(q, scanAttempt, `SELECT `+attemptColumns+` FROM trail t WHERE t.log = $1 AND t.seq < $2 ORDER BY t.seq LIMIT $3`, log, before, forgetBatch)
			if err != nil {
				return err
			}
			more = len(old) == forgetBatch
			return removeAttempts(q, old)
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
