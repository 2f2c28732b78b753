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
	batchLines       = 16_384
	sharedBatchLines = 512
	batchBytes       = 16 << 20
)

// A batch gathers a run of lines from one log.
type batch struct {
	store.Batch
	lines, size int
	// open holds the batch's allowed calls that have yet to end.
	open map[string]openCall
}

type openCall struct {
	entry *audit.Entry
	row   int
}

// Advance indexes the next batch of lines, and reports whether there may be more.
// [Index.Refresh] has it done in the background.
func (x *Index) Advance(ctx context.Context) (more bool, err error) {
	positions, err := x.db.Positions(ctx)
	if err != nil {
		return false, err
	}
	_, end, err := audit.Last(x.dir, 0, nil)
	if err != nil && !isLineError(err) {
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
	b := &batch{open: map[string]openCall{}}
	b.Outcomes, b.Names = map[string]audit.Position{}, map[store.Member]string{}
	for line, err := range audit.Lines(x.dir, from) {
		p := line.Position
		// Verifying the log is what reports a damaged or repeated line.
		if isLineError(err) || err == nil && (p.Seq <= positions[p.Log].Seq || p.Log == b.Through.Log && p.Seq <= b.Through.Seq) {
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
		e := &audit.Entry{Record: *event.Record}
		b.open[e.ID] = openCall{e, len(b.Attempts)}
		b.Attempts = append(b.Attempts, store.Attempt{ID: e.ID, At: e.Time, Decision: line.Position})
		b.class(b.open[e.ID])
	case event.Outcome != nil:
		return x.finish(ctx, b, event, line.Position)
	}
	return nil
}

func (b *batch) class(call openCall) {
	a := &b.Attempts[call.row]
	a.Verdict, a.Tags = int(VerdictOf(call.entry)), tagsOf(call.entry, b.Names)
}

// finish notes an outcome. One that is the tool server's refusal changes how its attempt is classed.
func (x *Index) finish(ctx context.Context, b *batch, event audit.Event, at audit.Position) error {
	refusal := event.Outcome.Status == audit.StatusRefused || event.Outcome.Code != ""
	call, ok := b.open[event.ID]
	if !ok && !refusal {
		b.Outcomes[event.ID] = at
		return nil
	}
	if !ok {
		earlier, err := x.db.Attempt(ctx, event.ID)
		if err == nil {
			call.entry, err = x.read(ctx, &earlier)
		}
		if isGone(err) {
			return nil
		} else if err != nil {
			return err
		}
		call.row = len(b.Attempts)
		b.open[event.ID], b.Attempts, b.Replaced = call, append(b.Attempts, earlier), append(b.Replaced, earlier)
	}
	b.Attempts[call.row].Outcome = at
	if refusal {
		call.entry.Outcome = *event.Outcome
		b.class(call)
	}
	return nil
}
