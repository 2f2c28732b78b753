package state

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// Grace is how long a store keeps what has expired, at the least. A call
	// admitted just before its task ended must still find the task's counters.
	Grace = 5 * time.Minute

	// History is how long a store keeps an expired approval, so that
	// Tx.Requested can count it.
	History = 24 * time.Hour

	sweepEvery = time.Minute
)

// NewMemory returns a Store for a single process. It forgets everything when
// the process ends, so budgets start again and revocations lapse.
func NewMemory() Store { return NewMemoryAt(time.Now) }

// NewMemoryAt is [NewMemory] on another clock, which says what has expired.
func NewMemoryAt(now func() time.Time) Store {
	return &memory{
		now:       now,
		revoked:   RevocationSet{},
		marks:     map[string]map[string]time.Time{},
		counters:  map[string][]entry{},
		approvals: map[string]filedApproval{},
	}
}

type memory struct {
	now func() time.Time

	// Revocations have a lock of their own, so that no call waits for another's transaction.
	revokedMu sync.RWMutex
	revoked   RevocationSet

	mu        sync.Mutex
	marks     map[string]map[string]time.Time // owner, fact, expiry
	counters  map[string][]entry
	approvals map[string]filedApproval
	filed     int
	swept     time.Time
}

func (m *memory) Revoked(_ context.Context, caller Caller) (*Revocation, error) {
	m.revokedMu.RLock()
	defer m.revokedMu.RUnlock()
	return m.revoked.Covering(caller), nil
}

func (m *memory) Revoke(_ context.Context, r Revocation) error {
	if err := r.Check(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sweep()
	m.revokedMu.Lock()
	defer m.revokedMu.Unlock()
	m.revoked.Add(r)
	return nil
}

func (m *memory) Mark(ctx context.Context, owner, fact string, expires time.Time) (fresh bool, err error) {
	err = m.Update(ctx, "", func(tx Tx) error {
		fresh, err = tx.Mark(owner, fact, expires)
		return err
	})
	return fresh, err
}

func (m *memory) Note(ctx context.Context, owner string, facts []string, expires time.Time) error {
	return m.Update(ctx, "", func(tx Tx) error {
		for _, fact := range facts {
			if _, err := tx.Mark(owner, fact, expires); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m *memory) Update(ctx context.Context, _ string, fn func(Tx) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	m.sweep()
	tx := &memoryTx{memory: m}
	defer func() {
		for _, undo := range slices.Backward(tx.undo) {
			undo()
		}
	}()
	if err := fn(tx); err != nil {
		return err
	}
	tx.undo = nil
	return nil
}

// sweep clears what has expired. Writers call it, as only they make the store grow.
func (m *memory) sweep() {
	now := m.now()
	if now.Sub(m.swept) < sweepEvery {
		return
	}
	m.swept = now
	cutoff := now.Add(-Grace)
	for owner, facts := range m.marks {
		maps.DeleteFunc(facts, func(_ string, expires time.Time) bool { return expires.Before(cutoff) })
		if len(facts) == 0 {
			delete(m.marks, owner)
		}
	}
	for name, entries := range m.counters {
		m.counters[name] = slices.DeleteFunc(entries, func(e entry) bool { return e.expires.Before(cutoff) })
		if len(m.counters[name]) == 0 {
			delete(m.counters, name)
		}
	}
	maps.DeleteFunc(m.approvals, func(_ string, a filedApproval) bool { return now.Sub(a.Expires) > History })

	m.revokedMu.Lock()
	defer m.revokedMu.Unlock()
	maps.DeleteFunc(m.revoked, func(_ revocationKey, r Revocation) bool {
		return !r.Expires.IsZero() && r.Expires.Before(cutoff)
	})
}
