package trail

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/store"
)

const (
	shipEvery = 250 * time.Millisecond
	// expireRows is how many lines one transaction removes.
	expireRows = 512
)

// ship copies new lines to the shared trail, until ctx ends. The trail itself
// says how far it has got, so nothing is lost to a kill or an outage.
func (x *Index) ship(ctx context.Context) {
	ticker := time.NewTicker(shipEvery)
	defer ticker.Stop()
	var shipped audit.Position
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// An idle replica leaves the database alone.
		if end, err := x.end(); end != shipped || err != nil {
			err := x.Flush(ctx)
			if x.note(ctx, err); err == nil {
				shipped = end
			}
		}
	}
}

// Flush returns once the index has caught up with the log.
func (x *Index) Flush(ctx context.Context) error {
	for {
		if more, err := x.Advance(ctx); err != nil || !more {
			return err
		}
	}
}

// seal makes a batch fit to outlive this machine.
func (x *Index) seal(b *batch) error {
	b.Key, b.Head = x.key, audit.HeadAt(x.key, b.Lines[len(b.Lines)-1].Text)
	return audit.Sync(x.dir, b.Through)
}

// ErrBehind reports a log whose next records would take numbers that the shared trail has given to others, and so never reach it.
var ErrBehind = errors.New("it was restored from a backup, or is a copy of another replica's. Move it aside: the database keeps its records")

// CheckInStep returns [ErrBehind] if the shared trail has more of the log than the log itself.
func (x *Index) CheckInStep(ctx context.Context) error {
	positions, err := x.db.Positions(ctx)
	if err != nil {
		return err
	}
	end, err := audit.End(x.dir, x.key)
	if shared := positions[end.Log].Seq; err == nil && shared > end.Seq {
		err = fmt.Errorf("%s has %d records, and the database has %d of the same log: %w", x.dir, end.Seq, shared, ErrBehind)
	}
	return err
}

// retain applies retention to the shared trail, soon and then hourly, until ctx ends.
func (x *Index) retain(ctx context.Context) {
	for wait := time.Second; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		wait = pruneEvery
		if err := x.expire(ctx, time.Now()); err != nil && ctx.Err() == nil {
			wait = time.Minute
			x.log.Warn("cannot remove old records from the shared trail", "error", err)
		}
	}
}

// expire goes through every log, since most belong to replicas that are gone.
func (x *Index) expire(ctx context.Context, now time.Time) error {
	logs, err := x.db.Logs(ctx, false)
	for i := 0; err == nil && x.keep > 0 && i < len(logs); i++ {
		err = x.expireLog(ctx, logs[i].ID, now.Add(-x.keep))
	}
	if err != nil {
		return err
	}
	return x.db.Tidy(ctx, now)
}

func (x *Index) expireLog(ctx context.Context, log string, cutoff time.Time) error {
	for {
		rows, err := x.db.Rows(ctx, log, store.BeforeRows, false, expireRows)
		if err != nil {
			return err
		}
		lines := make([][]byte, len(rows))
		for i, row := range rows {
			lines[i] = row.Text
		}
		n, note := audit.Expire(x.key, lines, cutoff)
		if n == 0 {
			return nil
		}
		if err := x.db.Expire(ctx, log, rows[n-1].Seq, note); err != nil {
			return err
		}
	}
}

// Move copies a state directory's database and its log to an empty shared database: see [store.Move].
func Move(ctx context.Context, o Options) (rows map[string]int64, err error) {
	return store.Move(ctx, o.State, o.Database, o.Key, func(db *store.Trail) error {
		return (&Index{dir: o.Dir, key: o.Key, db: db}).Flush(ctx)
	})
}
