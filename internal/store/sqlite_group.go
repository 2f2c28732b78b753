package store

import (
	"cmp"
	"context"
	"runtime"
)

// A group is one SQLite transaction that concurrent updates share, since locks
// and the commit cost several times what a statement does. They still run one
// after another, each sees what those before it wrote, and none returns until
// all that it wrote or read is committed.
type group struct {
	q    session
	err  error // of the transaction as a whole
	done chan struct{}
}

func (b *sqlite) update(ctx context.Context, lock string, fn func(session) error) error {
	if err := b.joining.take(ctx); err != nil {
		return err
	}
	g := b.group
	if g == nil {
		return b.lead(ctx, lock, fn)
	}
	err := func() error {
		defer b.joining.end()
		return g.run(fn)
	}()
	<-g.done
	return cmp.Or(g.err, err)
}

// lead runs fn in a new transaction, lets in whoever is ready, and commits.
func (b *sqlite) lead(ctx context.Context, lock string, fn func(session) error) error {
	defer b.joining.end()
	g := &group{done: make(chan struct{})}
	defer close(g.done)
	g.err = b.transact(ctx, lock, func(q session) error {
		if err := fn(q); err != nil {
			return err
		}
		g.q, b.group = q, g
		b.joining.end()
		// Calls that are ready to run get here first. With none, this does not wait.
		runtime.Gosched()
		b.joining <- struct{}{}
		b.group = nil
		return g.err
	})
	return g.err
}

// run takes back what fn wrote if it fails or panics. If even that fails, so does the group.
func (g *group) run(fn func(session) error) (err error) {
	control := func(statement string) {
		if g.err == nil {
			_, g.err = g.q.exec(statement)
		}
	}
	if control(`SAVEPOINT member`); g.err != nil {
		return g.err
	}
	kept := false
	defer func() {
		if !kept {
			control(`ROLLBACK TO member`)
		}
		control(`RELEASE member`)
	}()
	err = fn(g.q)
	kept = err == nil
	return err
}
