package memo

import (
	"encoding/binary"
	"sync/atomic"
)

// A Doorkeeper keeps what comes only once out of a memo, where it would push out
// the busy entries and slow each garbage collection. The zero value has seen nothing.
type Doorkeeper struct{ recent [1024]atomic.Uint32 }

// SeenLately notes a digest, and guesses whether it has come before.
func (d *Doorkeeper) SeenLately(digest [32]byte) bool {
	slot, mark := binary.LittleEndian.Uint32(digest[:]), binary.LittleEndian.Uint32(digest[4:])
	return d.recent[slot%uint32(len(d.recent))].Swap(mark) == mark
}
