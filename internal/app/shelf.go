package app

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"slices"
)

const (
	shelfSlots    = 2048
	shelfSlotSize = 512
)

// A shelf is the path of a file of fixed slots, each a checksum and an answer of
// the shipped policy. Processes share it with no lock: a slot that is torn, or
// holds another key's answer, fails its checksum. Any failure is only a miss.
type shelf string

func slotOf(key [32]byte) int64 {
	return int64(binary.BigEndian.Uint32(key[:])%shelfSlots) * shelfSlotSize
}

func checksum(key [32]byte, answer []byte) []byte {
	sum := sha256.Sum256(slices.Concat(key[:], answer))
	return sum[:]
}

func (s shelf) Get(key [32]byte) []byte {
	f, err := os.Open(string(s))
	if err != nil {
		return nil
	}
	defer f.Close()
	slot := make([]byte, shelfSlotSize)
	_, _ = f.ReadAt(slot, slotOf(key))
	answer := bytes.TrimRight(slot[sha256.Size:], "\x00")
	if !bytes.Equal(slot[:sha256.Size], checksum(key, answer)) {
		return nil
	}
	return answer
}

func (s shelf) Put(key [32]byte, answer []byte) {
	if sha256.Size+len(answer) > shelfSlotSize {
		return
	}
	f, err := os.OpenFile(string(s), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer f.Close()
	slot := make([]byte, shelfSlotSize)
	copy(slot, slices.Concat(checksum(key, answer), answer))
	_, _ = f.WriteAt(slot, slotOf(key))
}
