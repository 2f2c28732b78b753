package state

import (
	"math/big"
	"slices"
	"sort"
	"strings"
	"time"
)

// A memoryTx writes in place, and remembers how to take each write back.
type memoryTx struct {
	*memory
	undo []func()
}

func put[V any](tx *memoryTx, m map[string]V, key string, value V) {
	old, had := m[key]
	m[key] = value
	tx.undo = append(tx.undo, func() {
		if had {
			m[key] = old
		} else {
			delete(m, key)
		}
	})
}

func (tx *memoryTx) Mark(owner, fact string, expires time.Time) (bool, error) {
	if tx.marks[owner] == nil {
		put(tx, tx.marks, owner, map[string]time.Time{})
	}
	old, had := tx.marks[owner][fact]
	if !had || expires.After(old) {
		put(tx, tx.marks[owner], fact, expires)
	}
	return !had, nil
}

func (tx *memoryTx) Marked(owner, fact string) (bool, error) {
	_, ok := tx.marks[owner][fact]
	return ok, nil
}

func (tx *memoryTx) Marks(owner, prefix string) ([]string, error) {
	var facts []string
	for fact := range tx.marks[owner] {
		if strings.HasPrefix(fact, prefix) {
			facts = append(facts, fact)
		}
	}
	slices.Sort(facts)
	return facts, nil
}

// An entry is what a counter lost at one instant. Entries are in order of time
// and carry the counter's sum before and after, so any window is one subtraction.
type entry struct {
	at, expires   time.Time
	before, after *big.Rat
}

func (tx *memoryTx) Spent(counter string, since time.Time) (*big.Rat, error) {
	entries, sum := tx.counters[counter], new(big.Rat)
	first := sort.Search(len(entries), func(i int) bool { return since.IsZero() || entries[i].at.After(since) })
	if first == len(entries) {
		return sum, nil
	}
	return sum.Sub(entries[len(entries)-1].after, entries[first].before), nil
}

func (tx *memoryTx) Spend(s Spend) error {
	entries := tx.counters[s.Counter]
	i, found := slices.BinarySearchFunc(entries, s.At, func(e entry, at time.Time) int { return e.at.Compare(at) })
	replaced := slices.Clone(entries[i:])
	tail := slices.Clone(replaced)
	if !found {
		sum := new(big.Rat)
		if i < len(entries) {
			sum = entries[i].before
		} else if i > 0 {
			sum = entries[i-1].after
		}
		tail = slices.Insert(tail, 0, entry{at: s.At, before: sum, after: sum})
	}
	if s.Expires.After(tail[0].expires) {
		tail[0].expires = s.Expires
	}
	for j := range tail {
		if j > 0 {
			tail[j].before = new(big.Rat).Add(tail[j].before, s.Amount)
		}
		tail[j].after = new(big.Rat).Add(tail[j].after, s.Amount)
	}
	tx.counters[s.Counter] = append(entries[:i], tail...)
	tx.undo = append(tx.undo, func() { tx.counters[s.Counter] = append(entries[:i], replaced...) })
	return nil
}

// A filedApproval has its place in line, which orders approvals asked at the same instant.
type filedApproval struct {
	Approval
	place int
}

func (tx *memoryTx) Approval(binding string) (*Approval, error) {
	var newest filedApproval
	for _, a := range tx.approvals {
		if a.Binding == binding && a.place > newest.place {
			newest = a
		}
	}
	if newest.place == 0 {
		return nil, nil
	}
	return new(newest.clone()), nil
}

func (tx *memoryTx) Requested(principal string, since time.Time) (int, error) {
	n := 0
	for _, a := range tx.approvals {
		if a.Principal == principal && a.Requested.After(since) && (a.Status == Pending || a.Status == Denied) {
			n++
		}
	}
	return n, nil
}

func (tx *memoryTx) PutApproval(a *Approval) error {
	place := tx.approvals[a.ID].place
	if place == 0 {
		tx.filed++
		place = tx.filed
	}
	put(tx, tx.approvals, a.ID, filedApproval{a.clone(), place})
	return nil
}

func (a *Approval) clone() Approval {
	c := *a
	c.Chain, c.Approvers, c.Arguments = slices.Clone(a.Chain), slices.Clone(a.Approvers), slices.Clone(a.Arguments)
	return c
}
