package policy

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"
)

// The memos' rooms, in bytes. Each may hold twice its room.
const (
	// Few inputs differ, but a list of 10,000 tools takes 100 KB and is slow to work out.
	verdictsRoom = 1 << 20
	// The arguments of calls soon fill any room, and are quick to judge again.
	callsRoom = 128 << 10
	// memoSlot is about what an entry takes beside its value.
	memoSlot = 128
)

type digest [sha256.Size]byte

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
