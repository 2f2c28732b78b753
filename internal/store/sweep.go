package store

import (
	"context"
	"log/slog"
	"time"

	"github.com/ambit-gate/ambit/state"
)

const (
	sweepEvery = time.Minute
	// sweepBatch keeps each hold on the write lock short.
	sweepBatch = 256
)

// expiring lists the tables with an "expires" column, and how long after it a row is kept.
var expiring = []struct {
	table, key string
	kept       time.Duration
}{
	{"facts", "owner, name", state.Grace},
	{"tickets", "digest", 0},
	{"clients", "digest", 0},
	{"revocations", "subject, id", state.History},
	// For a day, people can look at a finished task and what it spent.
	{"tasks", "id", state.History},
	{"spends", "counter, spent_at", state.History},
	{"approvals", "id", state.History},
}

// sweep clears one batch of expired rows, unless some process has cleared them
// all in the last sweepEvery. It reports whether more are left.
func (s *Store) sweep(ctx context.Context, now time.Time) (more bool, err error) {
	err = s.backend.transact(ctx, "sweep", func(q session) error {
		last, err := one(q, column[int64], `SELECT value FROM upkeep WHERE name = 'swept'`)
		if err != nil || now.Sub(time.UnixMicro(last)).Abs() < sweepEvery {
			return err
		}
		for _, t := range expiring {
			// The outer test spares a row whose life was extended while PostgreSQL waited to delete it.
			n, err := q.exec(`DELETE FROM `+t.table+` WHERE expires < $1 AND (`+t.key+`) IN
				(SELECT `+t.key+` FROM `+t.table+` WHERE expires < $1 ORDER BY expires LIMIT $2)`, now.Add(-t.kept).UnixMicro(), sweepBatch)
			if err != nil {
				return err
			}
			more = more || n == sweepBatch
		}
		if !more {
			_, err = q.exec(`UPDATE upkeep SET value = $1 WHERE name = 'swept'`, now.UnixMicro())
		}
		return err
	})
	return more && err == nil, err
}

func (s *Store) sweepAll(ctx context.Context) {
	for more := true; more; {
		var err error
		if more, err = s.sweep(ctx, time.Now()); err != nil && ctx.Err() == nil {
			slog.Warn("cannot clear expired state", "error", err)
		}
	}
}
