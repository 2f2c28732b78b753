package store

import (
	"context"
	"errors"
	"runtime"
)

// gatherRounds is how often in all a batch gives way to calls that are ready to run. It stops early when none joins.
const gatherRounds = 6

var errUnfinished = errors.New("the shared write did not finish")

// A batch is concurrent writes that depend on no read. One goroutine runs them back to
// back, while SQLite's code is still in the processor's caches.
type batch struct {
	writes []func(session) error
	err    error
	done   chan struct{}
	// abandoned is set if the first caller gave up before any of it ran.
	abandoned bool
}

// apply may still run fn after it has returned ctx's error.
func (b *sqlite) apply(ctx context.Context, fn func(session) error) error {
	for ctx.Err() == nil {
		own, first := b.enter(fn)
		if first {
			return b.runBatch(ctx, own)
		}
		select {
		case <-ctx.Done():
		case <-own.done:
			if !own.abandoned {
				return own.err
			}
		}
	}
	return ctx.Err()
}

func (b *sqlite) enter(fn func(session) error) (own *batch, first bool) {
	b.batching.Lock()
	defer b.batching.Unlock()
	if first = b.batch == nil; first {
		b.batch = &batch{err: errUnfinished, done: make(chan struct{})}
	}
	b.batch.writes = append(b.batch.writes, fn)
	return b.batch, first
}

func (b *sqlite) runBatch(ctx context.Context, own *batch) error {
	defer close(own.done)
	b.gather(own)
	own.err = b.join(ctx, own.run, (*group).run)
	// One caller's hanging up must not fail the others.
	own.abandoned = ctx.Err() != nil && errors.Is(own.err, ctx.Err())
	return own.err
}

func (b *sqlite) gather(own *batch) {
	for round, size := 1, 1; ; round++ {
		runtime.Gosched()
		b.batching.Lock()
		over := round == gatherRounds || len(own.writes) == size && round > 1
		if size = len(own.writes); over {
			b.batch = nil
		}
		b.batching.Unlock()
		if over {
			return
		}
	}
}

func (own *batch) run(q session) error {
	for _, write := range own.writes {
		if err := write(q); err != nil {
			return err
		}
	}
	return nil
}
