package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/state"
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

type mark struct {
	owner, fact string
	expires     int64
}

func (m mark) compare(other mark) int {
	return cmp.Or(strings.Compare(m.owner, other.owner), strings.Compare(m.fact, other.fact))
}

// impliedBy spares most calls one of their two rows.
func (m mark) impliedBy(sorted []mark) bool {
	tool, isCall := strings.CutPrefix(m.fact, state.Called)
	if !isCall {
		return false
	}
	at, found := slices.BinarySearchFunc(sorted, mark{owner: m.owner, fact: state.Succeeded + tool}, mark.compare)
	return found && sorted[at].expires >= m.expires
}

// Note implements [state.Store].
func (s *Store) Note(ctx context.Context, owner string, facts []string, expires time.Time) error {
	if err := s.readyToWrite(ctx); err != nil {
		return err
	}
	return s.backend.note(ctx, owner, facts, expires.UnixMicro())
}

// putMarks goes in the table's order, so that two replicas never wait for each other's rows.
func putMarks(q session, marks []mark) error {
	slices.SortFunc(marks, func(a, b mark) int { return cmp.Or(a.compare(b), cmp.Compare(b.expires, a.expires)) })
	// PostgreSQL refuses a statement that names a row twice.
	marks = slices.CompactFunc(marks, func(a, b mark) bool { return a.compare(b) == 0 })
	values := make([]any, 0, 4*len(marks))
	for i, m := range marks {
		if !m.impliedBy(marks[i:]) {
			values = append(values, key(m.owner), key(m.fact), []byte(m.fact), m.expires)
		}
	}
	return insert(q, `facts (owner, name, fact, expires)`, values,
		`ON CONFLICT (owner, name) DO UPDATE SET expires = excluded.expires WHERE facts.expires < excluded.expires`)
}

func (t *tx) Mark(owner, fact string, expires time.Time) (bool, error) {
	added, err := t.exec(`INSERT INTO facts (owner, name, fact, expires) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		key(owner), key(fact), []byte(fact), expires.UnixMicro())
	if err == nil && added == 0 {
		_, err = t.exec(`UPDATE facts SET expires = $3 WHERE owner = $1 AND name = $2 AND expires < $3`,
			key(owner), key(fact), expires.UnixMicro())
	}
	return added > 0, err
}

func (t *tx) Marked(owner, fact string) (bool, error) {
	found, err := all(t.session, column[int], `SELECT 1 FROM facts WHERE owner = $1 AND name = $2`, key(owner), key(fact))
	return len(found) > 0, err
}

func (t *tx) Marks(owner, prefix string) ([]string, error) {
	from, to := keyRange(prefix)
	facts, err := all(t.session, column[string], `SELECT fact FROM facts WHERE owner = $1 AND name >= $2 AND name < $3`, key(owner), from, to)
	facts = slices.DeleteFunc(facts, func(fact string) bool { return !strings.HasPrefix(fact, prefix) })
	slices.Sort(facts)
	return facts, err
}
