package wire

import "sync"

// Bodies from one step up to maxSpare are read into memory that is used again.
// A smaller one costs the collector little, and a larger one is rare.
const (
	spareStep = 16 << 10
	maxSpare  = 1 << 20
)

var spares [maxSpare/spareStep + 1]sync.Pool

// Reusable reports whether [GiveBack] has a use for a body of this size.
func Reusable(size int) bool { return spareStep <= size && size <= maxSpare }

// Borrow returns size bytes that must all be overwritten, as they may hold an earlier body.
func Borrow(size int) []byte {
	if !Reusable(size) {
		return make([]byte, size)
	}
	steps := (size + spareStep - 1) / spareStep
	if spare, ok := spares[steps].Get().(*[]byte); ok {
		return (*spare)[:size]
	}
	return make([]byte, size, steps*spareStep)
}

// GiveBack takes a body of which nothing will be read again. It need not be called.
func GiveBack(body []byte) {
	if Reusable(cap(body)) {
		spares[cap(body)/spareStep].Put(new(body))
	}
}
