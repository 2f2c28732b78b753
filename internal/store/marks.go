package store

import (
	"context"
	"slices"
	"strings"
	"time"
)

// A tx is a [state.Tx]. Its methods are in marks.go, counters.go and approvals.go.
type tx struct {
	session
	// latest holds what Spent saw of each counter, its last entry or none, so that Spend need not read it again.
	latest map[string][]entry
}

// Mark implements [state.Store].
func (s *Store) Mark(ctx context.Context, owner, fact string, expires time.Time) (bool, error) {
	if err := s.readyToWrite(ctx); err != nil {
		return false, err
	}
	var fresh bool
	err := s.backend.apply(ctx, func(q session) (err error) {
		fresh, err = (&tx{session: q}).Mark(owner, fact, expires)
		return err
	})
	return err == nil && fresh, err
}

func (t *tx) Mark(owner, fact string, expires time.Time) (bool, error) {
	added, err := t.exec(`INSERT INTO marks (owner, name, fact, expires) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		key(owner), key(fact), []byte(fact), expires.UnixMicro())
	if err == nil && added == 0 {
		_, err = t.exec(`UPDATE marks SET expires = $3 WHERE owner = $1 AND name = $2 AND expires < $3`,
			key(owner), key(fact), expires.UnixMicro())
	}
	return added > 0, err
}

func (t *tx) Marked(owner, fact string) (bool, error) {
	found, err := all(t.session, column[int], `SELECT 1 FROM marks WHERE owner = $1 AND name = $2`, key(owner), key(fact))
	return len(found) > 0, err
}

func (t *tx) Marks(owner, prefix string) ([]string, error) {
	from, to := keyRange(prefix)
	facts, err := all(t.session, column[string], `SELECT fact FROM marks WHERE owner = $1 AND name >= $2 AND name < $3`, key(owner), from, to)
	facts = slices.DeleteFunc(facts, func(fact string) bool { return !strings.HasPrefix(fact, prefix) })
	slices.Sort(facts)
	return facts, err
}
