// Package memo remembers the results of pure functions, in bounded memory.
package memo

import "sync"

// A Memo keeps two generations: when the young one is full the old one is
// dropped, and with it whatever was not asked for in the meantime. So an entry
// costs only its place in a map, and a hit takes only a read lock.
//
// It is safe for concurrent use. The zero value remembers nothing.
type Memo[K comparable, V any] struct {
	// Room is how much one generation holds: a sum of Size, or with no Size a count.
	Room int
	Size func(V) int

	mu         sync.RWMutex
	young, old map[K]V
	used       int // by the young generation
}

// Get returns the value that was put under key, unless it has been dropped.
func (m *Memo[K, V]) Get(key K) (V, bool) {
	m.mu.RLock()
	value, young := m.young[key]
	old := false
	if !young {
		value, old = m.old[key]
	}
	m.mu.RUnlock()
	if old {
		m.Put(key, value)
	}
	return value, young || old
}

// Put remembers a value, unless it is larger than a whole generation.
func (m *Memo[K, V]) Put(key K, value V) {
	size := 1
	if m.Size != nil {
		size = m.Size(value)
	}
	if size > m.Room {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.young == nil || m.used+size > m.Room {
		// The dropped map is used again, as it has grown to size already.
		if clear(m.old); m.old == nil {
			m.old = map[K]V{}
		}
		m.old, m.young, m.used = m.young, m.old, 0
	}
	m.young[key] = value
	m.used += size
}
