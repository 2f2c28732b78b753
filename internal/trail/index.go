// Package trail searches the audit log, through an index that it feeds.
//
// The log is the record, and the index only says where in it to look. Nothing
// is indexed until someone asks, so a gateway that nobody watches pays nothing.
//
// Replicas share one index in their database. That one is fed all the time,
// and holds a copy of every line, so that it is also the trail of them all.
package trail

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/store"
)

const (
	// patience is how long a reader waits for the newest lines to be indexed.
	patience = 50 * time.Millisecond
	// attention is how long indexing goes on after the last reader.
	attention  = 10 * time.Minute
	pruneEvery = time.Hour
)

// An Index is the searchable view of one audit directory. It is safe for
// concurrent use, and any number of processes may feed the same one.
type Index struct {
	dir  string
	key  []byte
	keep time.Duration
	db   *store.Trail
	log  *slog.Logger

	// wanted is when the last reader came, in Unix nanoseconds.
	wanted atomic.Int64
	wake   chan struct{}
	stop   context.CancelFunc
	worker sync.WaitGroup
	// pruned is when the worker last followed retention.
	pruned time.Time

	mu sync.Mutex
	// round ends when indexing that starts from now on has ended.
	round   chan struct{}
	failure error
}

// Options say which log is indexed, and where.
type Options struct {
	// Dir holds the log. The index is in Database or, without one, in the directory State.
	Dir, State, Database string
	// Key is the log's. A shared index needs it to be fed or verified.
	Key []byte
	// Ship has a shared index fed in the background, and cleared of what is older than Retain, if that is set.
	Ship   bool
	Retain time.Duration
	Log    *slog.Logger
}

// Open returns the index of a log.
func Open(ctx context.Context, o Options) (*Index, error) {
	db, err := store.OpenTrail(ctx, o.State, o.Database)
	if err != nil {
		return nil, err
	}
	x := &Index{dir: o.Dir, key: o.Key, keep: o.Retain, db: db, log: o.Log, wake: make(chan struct{}, 1), round: make(chan struct{})}
	ctx, x.stop = context.WithCancel(context.WithoutCancel(ctx))
	x.worker.Go(func() { x.work(ctx) })
	if db.Shared && o.Ship {
		x.worker.Go(func() { x.ship(ctx) })
		x.worker.Go(func() { x.retain(ctx) })
	}
	return x, nil
}

// Shared reports whether the index is in a database that replicas share.
func (x *Index) Shared() bool { return x.db.Shared }

// Close stops indexing, which the next reader takes up where it stopped.
func (x *Index) Close() error {
	x.stop()
	x.worker.Wait()
	return x.db.Close()
}

// Progress is how much of the log the index held when a reader came.
type Progress struct {
	// Behind counts the lines that it lacks, and Percent is the share that it has.
	Behind  uint64
	Percent int
	// Err is why indexing last failed, if it did.
	Err error
}

// Refresh has the newest lines indexed, and waits a moment for that. Call it before reading.
func (x *Index) Refresh(ctx context.Context) Progress {
	x.wanted.Store(time.Now().UnixNano())
	end, err := x.end()
	if err != nil {
		return Progress{Err: err}
	}
	x.mu.Lock()
	round := x.round
	x.mu.Unlock()
	select {
	case x.wake <- struct{}{}:
	default:
	}
	select {
	case <-round:
	case <-time.After(patience):
	}
	positions, err := x.db.Positions(ctx)
	x.mu.Lock()
	defer x.mu.Unlock()
	p := Progress{Percent: 100, Err: errors.Join(err, x.failure)}
	if indexed := positions[end.Log].Seq; indexed < end.Seq {
		first := x.first().Seq
		p.Behind = end.Seq - max(indexed, min(first, end.Seq)-1)
		p.Percent = int(100 - 100*p.Behind/max(p.Behind, end.Seq-first+1))
	}
	return p
}

// end is the position of the newest line that can be read.
func (x *Index) end() (audit.Position, error) {
	_, end, err := audit.Last(x.dir, 0, nil)
	if audit.IsLineError(err) {
		err = nil
	}
	return end, err
}

// first is the position of the oldest line that retention has left.
func (x *Index) first() audit.Position {
	for line, err := range audit.Lines(x.dir, audit.Position{}) {
		if !audit.IsLineError(err) {
			return line.Position
		}
	}
	return audit.Position{}
}

func (x *Index) work(ctx context.Context) {
	hourly := time.NewTicker(pruneEvery)
	defer hourly.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-hourly.C:
			// An index that nobody reads must still let go of what the log has.
			if x.db.Exists() {
				x.note(ctx, x.prune(ctx))
			}
		case <-x.wake:
			x.mu.Lock()
			round := x.round
			x.round = make(chan struct{})
			x.mu.Unlock()
			x.note(ctx, x.catchUp(ctx))
			close(round)
		}
	}
}

func (x *Index) note(ctx context.Context, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err != nil && x.failure == nil && ctx.Err() == nil {
		if x.db.Shared {
			x.log.Warn("cannot copy the audit log to the database, and will keep trying", "error", err)
		} else {
			x.log.Warn("cannot index the audit log for the console", "error", err)
		}
	}
	x.failure = err
}

func (x *Index) catchUp(ctx context.Context) error {
	for time.Since(time.Unix(0, x.wanted.Load())) < attention {
		started := time.Now()
		more, err := x.Advance(ctx)
		if err != nil {
			return err
		}
		if !more {
			break
		}
		// Calls come first, even on one core.
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Since(started) / 4):
		}
	}
	if time.Since(x.pruned) < pruneEvery {
		return nil
	}
	return x.prune(ctx)
}

// prune drops what is no longer in the log. A shared index keeps its own copy, until that expires.
func (x *Index) prune(ctx context.Context) error {
	if x.db.Shared {
		return nil
	}
	x.pruned = time.Now()
	positions, err := x.db.Positions(ctx)
	if err != nil {
		return err
	}
	first := x.first()
	for log, last := range positions {
		before := first.Seq
		if log != first.Log {
			if _, err := audit.LineAt(x.dir, last); !errors.Is(err, audit.ErrGone) {
				continue
			}
			before = last.Seq + 1
		}
		if err := x.db.Forget(ctx, log, before); err != nil {
			return err
		}
	}
	return x.db.Tidy(ctx, time.Now())
}
