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

func (b *sqlite) update(ctx context.Context, _ string, fn func(session) error) error {
	return b.join(ctx, fn, (*group).runApart)
}

func (b *sqlite) apply(ctx context.Context, fn func(session) error) error {
	return b.join(ctx, fn, (*group).run)
}

// join has run put fn in the open group, or else leads a new one.
func (b *sqlite) join(ctx context.Context, fn func(session) error, run func(*group, func(session) error) error) error {
	if err := b.joining.take(ctx); err != nil {
		return err
	}
	g := b.group
	if g == nil {
		return b.lead(ctx, fn)
	}
	err := func() error {
		defer b.joining.end()
		return run(g, fn)
	}()
	<-g.done
	return cmp.Or(g.err, err)
}

// lead runs fn in a new transaction, lets in whoever is ready, and commits.
func (b *sqlite) lead(ctx context.Context, fn func(session) error) error {
	defer b.joining.end()
	g := &group{done: make(chan struct{})}
	defer close(g.done)
	g.err = b.transact(ctx, "", func(q session) error {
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

// run fails the whole group if fn fails, as SQLite may then have rolled it back.
func (g *group) run(fn func(session) error) error {
	if g.err == nil {
		g.err = fn(g.q)
	}
	return g.err
}

// runApart takes back only what fn wrote, if it fails or panics. If even that fails, so does the group.
func (g *group) runApart(fn func(session) error) (err error) {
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
