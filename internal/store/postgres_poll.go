package store

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/ambit-gate/ambit/state"
)

// Each replica keeps the revocations in memory, and polls a stamp that every change replaces.
const (
	pollEvery = 200 * time.Millisecond
	// maxStaleness is how long a replica may answer from what it last heard.
	maxStaleness = time.Second
)

type polledSet struct {
	stamp int64
	set   state.RevocationSet
	// asked is when the last good poll began: the set has every change made before then.
	asked time.Time
	// failure is why the polls since then have failed.
	failure error
}

func (b *postgres) revocations(ctx context.Context) (state.RevocationSet, error) {
	if err := b.store.Connect(ctx); err != nil {
		return nil, err
	}
	known := b.revoked.Load()
	if time.Since(known.asked) <= maxStaleness {
		return known.set, nil
	}
	err := fmt.Errorf("out of touch with PostgreSQL for over %v, so a revocation could be missed", maxStaleness)
	if known.failure != nil {
		err = fmt.Errorf("%w: %w", err, known.failure)
	}
	return nil, err
}

func (b *postgres) poll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := b.watching.take(ctx); err != nil {
		return err
	}
	defer b.watching.end()
	var known polledSet
	if last := b.revoked.Load(); last != nil {
		known = *last
	}
	q := session{ctx, b.watcher}
	next := polledSet{set: known.set, asked: time.Now()}
	// The stamp is read first, so a change in between is loaded twice and never missed.
	var err error
	next.stamp, err = one(q, column[int64], `SELECT value FROM upkeep WHERE name = 'revocations'`)
	if err == nil && (known.set == nil || next.stamp != known.stamp) {
		next.set, err = loadRevocations(q)
	}
	if err != nil {
		next, next.failure = known, err
	}
	b.revoked.Store(&next)
	return err
}

func (b *postgres) changeRevocations(ctx context.Context, fn func(session) error) error {
	err := b.transact(ctx, revocationsLock, func(q session) error {
		if err := fn(q); err != nil {
			return err
		}
		// Random, because a counter could repeat itself after a restore from backup.
		_, err := q.exec(`UPDATE upkeep SET value = $1 WHERE name = 'revocations'`, rand.Int64()) //nolint:gosec // no secret
		return err
	})
	if err != nil {
		return err
	}
	// So that this replica's very next call sees the change. If the poll fails,
	// the change is still stored, and bites within maxStaleness.
	_ = b.poll(context.WithoutCancel(ctx))
	return nil
}
