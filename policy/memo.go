package policy

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"
)

// memoBytes is about how much one generation of a memo holds.
const memoBytes = 2 << 20

// A memo remembers the results of a pure function by a digest of its input. It
// keeps two generations: when the young one is full the old one is dropped, and
// with it whatever was not asked for in the meantime.
type memo[T any] struct {
	mu         sync.RWMutex
	young, old map[digest]memoEntry[T]
	size       int // of the young generation
}

type digest [sha256.Size]byte

type memoEntry[T any] struct {
	value T
	size  int
}

func (m *memo[T]) get(key digest) (T, bool) {
	m.mu.RLock()
	entry, young := m.young[key]
	old := false
	if !young {
		entry, old = m.old[key]
	}
	m.mu.RUnlock()
	if old {
		m.put(key, entry.value, entry.size)
	}
	return entry.value, young || old
}

// put remembers a value that refers to about size bytes.
func (m *memo[T]) put(key digest, value T, size int) {
	const slot = 128
	if size > memoBytes {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.young == nil || m.size+size > memoBytes {
		m.old, m.young, m.size = m.young, map[digest]memoEntry[T]{}, 0
	}
	m.young[key] = memoEntry[T]{value, size}
	m.size += size + slot
}

// A memoKey spells out an input so that no two inputs are spelled alike: every
// string and list comes after its length.
type memoKey struct{ buf []byte }

var memoKeys = sync.Pool{New: func() any { return new(memoKey) }}

func newMemoKey() *memoKey { return memoKeys.Get().(*memoKey) }

// sum ends the key's use.
func (k *memoKey) sum() digest {
	sum := sha256.Sum256(k.buf)
	k.buf = k.buf[:0]
	memoKeys.Put(k)
	return sum
}

func (k *memoKey) count(n int) { k.buf = binary.AppendUvarint(k.buf, uint64(n)) }

func (k *memoKey) flag(set bool) {
	if set {
		k.count(1)
	} else {
		k.count(0)
	}
}

func (k *memoKey) text(s string) { k.buf = appendText(k.buf, s) }

func (k *memoKey) raw(b []byte) { k.buf = appendText(k.buf, b) }

func appendText[T ~string | ~[]byte](buf []byte, text T) []byte {
	return append(binary.AppendUvarint(buf, uint64(len(text))), text...)
}

func (k *memoKey) list(list []string) {
	k.flag(list == nil)
	k.count(len(list))
	for _, s := range list {
		k.text(s)
	}
}

func (k *memoKey) grants(grants map[string][]string) {
	k.count(len(grants))
	targets := make([]string, 0, 16)
	for target := range grants {
		targets = append(targets, target)
	}
	slices.Sort(targets)
	for _, target := range targets {
		k.text(target)
		k.list(grants[target])
	}
}

func (k *memoKey) items(items []Item) {
	k.count(len(items))
	buf := k.buf
	for i := range items {
		item := &items[i]
		for _, s := range [...]string{string(item.Kind), item.Name, item.Upstream, item.Action, item.Target, item.Risk} {
			buf = appendText(buf, s)
		}
	}
	k.buf = buf
}
