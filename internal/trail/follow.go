package trail

import (
	"bytes"
	"context"
	"errors"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/store"
)

// A batch is one transaction. A shared database allows it only a few seconds.
const (
	batchLines       = 65_536
	sharedBatchLines = 512
	batchBytes       = 16 << 20
)

// A batch gathers a run of lines from one log.
type batch struct {
	store.Batch
	lines, size int
	// rows finds the batch's attempts by id.
	rows map[string]int
}

// Advance indexes the next batch of lines, and reports whether there may be more.
// [Index.Refresh] has it done in the background.
func (x *Index) Advance(ctx context.Context) (more bool, err error) {
	positions, err := x.db.Positions(ctx)
	if err != nil {
		return false, err
	}
	end, err := x.end()
	if err != nil {
		return false, err
	}
	if x.db.Shared && end.Seq < positions[end.Log].Seq {
		return false, x.CheckInStep(ctx)
	}
	if end.Seq <= positions[end.Log].Seq {
		return false, nil
	}
	from, ok := positions[end.Log]
	if !ok {
		from = positions[x.first().Log]
	}
	limit := batchLines
	if x.db.Shared {
		limit = sharedBatchLines
	}
	b := &batch{rows: map[string]int{}}
	b.Outcomes, b.Changed, b.Names = map[string]audit.Position{}, map[string]store.Change{}, map[store.Member]string{}
	for line, err := range audit.Lines(x.dir, from) {
		p := line.Position
		// Verifying the log is what reports a damaged or repeated line.
		if audit.IsLineError(err) || err == nil && (p.Seq <= positions[p.Log].Seq || p.Log == b.Through.Log && p.Seq <= b.Through.Seq) {
			continue
		} else if err != nil {
			return false, err
		}
		if more = b.lines == limit || b.size > batchBytes || b.lines > 0 && p.Log != b.Through.Log; more {
			break
		}
		if err := x.add(ctx, b, line); err != nil {
			return false, err
		}
	}
	if b.lines == 0 {
		return false, nil
	}
	b.After = positions[b.Through.Log].Seq
	if x.db.Shared {
		if err := x.seal(b); err != nil {
			return false, err
		}
	}
	if err = x.db.Add(ctx, &b.Batch); errors.Is(err, store.ErrIndexed) {
		return true, nil
	}
	return more, err
}

func (x *Index) add(ctx context.Context, b *batch, line audit.Line) error {
	b.Through, b.lines, b.size = line.Position, b.lines+1, b.size+len(line.Text)
	if x.db.Shared {
		b.Lines = append(b.Lines, audit.Line{Text: bytes.Clone(line.Text), Position: line.Position})
	}
	// A line that does not parse is neither, and is passed over.
	event, _ := audit.ParseLine(line.Text)
	switch {
	case event.Record != nil:
		a := store.Attempt{ID: event.ID, At: event.Record.Time, Decision: line.Position}
		b.class(&a, &audit.Entry{Record: *event.Record})
		b.rows[a.ID], b.Attempts = len(b.Attempts), append(b.Attempts, a)
	case event.Outcome != nil:
		return x.finish(ctx, b, event, line.Position)
	}
	return nil
}

func (b *batch) class(a *store.Attempt, e *audit.Entry) {
	a.Verdict, a.Tags = int(VerdictOf(e)), tagsOf(e, b.Names)
}

// finish notes an outcome. One that is the tool server's refusal changes how its attempt is classed.
func (x *Index) finish(ctx context.Context, b *batch, event audit.Event, at audit.Position) (err error) {
	refusal := event.Outcome.Status == audit.StatusRefused || event.Outcome.Code != ""
	row, inBatch := b.rows[event.ID]
	switch {
	case inBatch:
		if b.Attempts[row].Outcome = at; refusal {
			err = x.refuse(b, &b.Attempts[row], event.Outcome)
		}
	case refusal:
		var c store.Change
		if c.Was, err = x.db.Attempt(ctx, event.ID); err != nil {
			break
		}
		c.Is = c.Was
		c.Is.Outcome = at
		err = x.refuse(b, &c.Is, event.Outcome)
		b.Changed[event.ID] = c
	default:
		b.Outcomes[event.ID] = at
	}
	if isGone(err) {
		return nil
	}
	return err
}

// refuse classes an attempt anew. It reads the decision again, as refusals are too rare to keep every one for.
func (x *Index) refuse(b *batch, a *store.Attempt, refusal *audit.Outcome) error {
	line, err := audit.LineAt(x.dir, a.Decision)
	if decision, _ := audit.ParseLine(line); decision.Record != nil {
		b.class(a, &audit.Entry{Record: *decision.Record, Outcome: *refusal})
	}
	return err
}
