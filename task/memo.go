package task

import (
	"crypto/sha256"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// memoSize bounds the memory of the tasks that a Verifier remembers: about a thousand ordinary ones.
	memoSize = 8 << 20
	// bytesPerCharacter is about what a task takes for each character of its token, patterns aside.
	bytesPerCharacter = 16
)

type memoKey struct {
	body [sha256.Size]byte
	// signed keeps a signed call's body, which is no secret, from passing as a bearer.
	signed bool
}

type memoEntry struct {
	task *Task
	key  []byte // that it was verified with
	size int
}

// A memo holds verified tasks, and drops the least recently used when it is full.
type memo struct {
	mu      sync.Mutex
	entries *simplelru.LRU[memoKey, memoEntry]
	room    int
}

func newMemo(size int) *memo {
	m := &memo{room: size}
	// The only error is for a count below one.
	m.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ memoKey, e memoEntry) { m.room += e.size })
	return m
}

func (m *memo) get(key memoKey) (memoEntry, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.entries.Get(key)
}

func (m *memo) add(key memoKey, e memoEntry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries.Remove(key)
	m.entries.Add(key, e)
	for m.room -= e.size; m.room < 0; {
		m.entries.RemoveOldest()
	}
}
