package task

import (
	"crypto/sha256"

	"github.com/ambit-gate/ambit/internal/memo"
	"github.com/ambit-gate/ambit/scope"
)

const (
	// memoRoom is in bytes: over a hundred ordinary tasks. Any other is verified
	// again, which takes less time than a large memo would cost in garbage collection.
	memoRoom = 1 << 20
	// largeRooms is how many times that is set aside for the rare task that is slow to read again.
	largeRooms = 4
	// bytesPerCharacter is about what a task or a scope takes for each character of its text, patterns aside.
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

// A taskMemo keeps large tasks apart, so that ordinary ones never fill the room that those need.
type taskMemo struct {
	usual, large memo.Memo[memoKey, memoEntry]
	door         memo.Doorkeeper
}

func (m *taskMemo) get(key memoKey) (memoEntry, bool) {
	if e, ok := m.usual.Get(key); ok {
		return e, true
	}
	return m.large.Get(key)
}

func (m *taskMemo) put(key memoKey, e memoEntry) {
	if e.size > m.usual.Room/largeRooms {
		m.large.Put(key, e)
	} else if m.door.SeenLately(key.body) {
		m.usual.Put(key, e)
	}
}

func (e memoEntry) bytes() int { return e.size }

type scopeEntry struct {
	scope *scope.Scope
	size  int
}

// A scopeMemo holds scopes by their text, which many tasks have in common.
type scopeMemo = memo.Memo[[sha256.Size]byte, scopeEntry]

// readScope takes a nil memo too.
func readScope(known *scopeMemo, text []byte) (*scope.Scope, error) {
	if known == nil {
		return scope.Parse(text)
	}
	digest := sha256.Sum256(text)
	if e, ok := known.Get(digest); ok {
		return e.scope, nil
	}
	s, err := scope.Parse(text)
	if err == nil {
		known.Put(digest, scopeEntry{s, bytesPerCharacter*len(text) + s.PatternMemory()})
	}
	return s, err
}
