package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/state"
)

const revocationsLock = "revocations"

// Revoked implements [state.Store]. It answers from memory.
func (s *Store) Revoked(ctx context.Context, caller state.Caller) (*state.Revocation, error) {
	set, err := s.RevocationSet(ctx)
	return set.Covering(caller), err
}

// RevocationSet returns what is revoked now. It must not be changed.
func (s *Store) RevocationSet(ctx context.Context) (state.RevocationSet, error) {
	if s.life.Err() != nil {
		return nil, errClosed
	}
	return s.backend.revocations(ctx)
}

// Revoke implements [state.Store]. A repeat keeps the first record, and can only make it last longer.
func (s *Store) Revoke(ctx context.Context, r state.Revocation) error {
	if err := r.Check(); err != nil {
		return err
	}
	record, err := toRecord(r)
	if err != nil {
		return err
	}
	expires := never
	if !r.Expires.IsZero() {
		expires = r.Expires.UnixMicro()
	}
	return s.changeRevocations(ctx, func(q session) error {
		_, err := q.exec(`INSERT INTO revocations (subject, id, expires, record) VALUES ($1, $2, $3, $4)
			ON CONFLICT (subject, id) DO UPDATE SET expires = excluded.expires WHERE revocations.expires < excluded.expires`,
			string(r.Subject), r.ID, expires, record)
		return err
	})
}

// Unrevoke lifts a revocation, or returns [ErrNotFound].
func (s *Store) Unrevoke(ctx context.Context, subject state.Subject, id string) error {
	return s.changeRevocations(ctx, func(q session) error {
		n, err := q.exec(`DELETE FROM revocations WHERE subject = $1 AND id = $2`, string(subject), id)
		if err == nil && n == 0 {
			return fmt.Errorf("revocation of %s %q: %w", subject, id, ErrNotFound)
		}
		return err
	})
}

func (s *Store) changeRevocations(ctx context.Context, fn func(session) error) error {
	if err := s.Connect(ctx); err != nil {
		return err
	}
	return s.backend.changeRevocations(ctx, fn)
}

// Revocations lists the revocations, newest first.
func (s *Store) Revocations(ctx context.Context) (list []state.Revocation, err error) {
	err = s.read(ctx, func(q session) error {
		list, err = allRevocations(q)
		return err
	})
	slices.SortStableFunc(list, func(a, b state.Revocation) int { return b.At.Compare(a.At) })
	return list, err
}

func loadRevocations(q session) (state.RevocationSet, error) {
	list, err := allRevocations(q)
	set := make(state.RevocationSet, len(list))
	for _, r := range list {
		set.Add(r)
	}
	return set, err
}

func allRevocations(q session) ([]state.Revocation, error) {
	return all(q, func(rows *sql.Rows) (r state.Revocation, err error) {
		var expires int64
		err = scanRecord(rows, &r, &expires)
		if r.Expires = time.UnixMicro(expires).UTC(); expires == never {
			r.Expires = time.Time{}
		}
		return r, err
	}, `SELECT record, expires FROM revocations ORDER BY subject, id`)
}
