// Package coalesce lets concurrent calls share a system call, such as a write to
// the log or a look at a file, with nothing kept from before any of them asked.
package coalesce

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
)

// probeEvery is how many runs in a row may serve one caller before callers stop
// giving way to each other, and how often one of them then does so again.
const probeEvery = 16

const largeMessage = 16 << 10

var errPanicked = errors.New("the shared work panicked")

// crowded is whether the latest caller found its work shared of late.
var crowded atomic.Bool

// Stage lets the calls that are ready to run catch up, if there are any. Calls that
// take a step together find its code in the processor's caches, and wake their peer once.
// One that holds a large message goes straight on, as it would lose that from the caches.
func Stage(size int) {
	if size < largeMessage && crowded.Load() {
		runtime.Gosched()
	}
}

// Work is something that one run does for all who wait. The zero value is ready for use.
type Work[T any] struct {
	// begun counts runs, and lastShared is the last one that served several callers.
	begun, lastShared atomic.Uint64

	mu     sync.Mutex
	result T
	err    error
}

// Do returns the result of a run that began after Do was called. Unlike
// singleflight, it never joins one that is under way, which may have missed a change.
func (w *Work[T]) Do(run func() (T, error)) (T, error) {
	asked := w.begun.Load()
	shared := w.lastShared.Load()
	busy := shared > 0 && asked < shared+probeEvery
	if busy != crowded.Load() {
		crowded.Store(busy)
	}
	if busy || asked%probeEvery == probeEvery-1 {
		// Calls that are ready to run get this far too. With none, this would only wake a thread.
		runtime.Gosched()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if latest := w.begun.Load(); latest > asked {
		w.lastShared.Store(latest)
		return w.result, w.err
	}
	w.begun.Add(1)
	// If run panics, those who waited must not take the last result for this one's.
	w.result, w.err = *new(T), errPanicked
	w.result, w.err = run()
	return w.result, w.err
}
