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
// back, which takes half the time that they would with other work in between.
type batch struct {
	writes []func(session) error
	err    error
	done   chan struct{}
}

func (b *sqlite) apply(ctx context.Context, fn func(session) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	b.batching.Lock()
	if b.batch == nil {
		b.batch = &batch{err: errUnfinished, done: make(chan struct{})}
	}
	own := b.batch
	own.writes = append(own.writes, fn)
	first := len(own.writes) == 1
	b.batching.Unlock()
	if !first {
		<-own.done
		return own.err
	}
	defer close(own.done)
	if b.gather(own); len(own.writes) > 1 {
		ctx = context.WithoutCancel(ctx) // One caller's hanging up must not fail the others.
	}
	own.err = b.join(ctx, own.run, (*group).run)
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
