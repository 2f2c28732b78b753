// Package tally counts something in all and per principal, so that one caller cannot use up a limit for everyone.
package tally

import "sync"

// A Tally is safe for concurrent use. Its zero value holds nothing.
type Tally struct {
	mu    sync.Mutex
	total int
	each  map[string]int
}

// Take counts one more for a principal, unless that would pass either limit.
func (t *Tally) Take(principal string, most, mostEach int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.total >= most || t.each[principal] >= mostEach {
		return false
	}
	if t.each == nil {
		t.each = map[string]int{}
	}
	t.total++
	t.each[principal]++
	return true
}

// Release gives back what [Tally.Take] counted.
func (t *Tally) Release(principal string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total--
	if t.each[principal]--; t.each[principal] == 0 {
		delete(t.each, principal)
	}
}

// Count returns how many are held in all.
func (t *Tally) Count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total
}
