package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapFloor is how large the heap may grow between collections, however little
// of it is live. On Go's default, a busy gateway collects every few hundred calls.
const heapFloor = 11 << 20

// leastPercent is how much a larger heap may grow. Half of Go's default will do, as bodies' memory is used again.
const leastPercent = 50

// KeepHeapFloor paces the process's garbage collector, unless GOGC does.
func KeepHeapFloor() {
	if os.Getenv("GOGC") == "" {
		pace(struct{}{})
	}
}

// pace runs again after each collection.
func pace(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(gcPercent(samples[0].Value.Uint64(), samples[1].Value.Uint64()+samples[2].Value.Uint64()))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}

// gcPercent solves the runtime's rule for its goal: the live heap, plus this share of it and of the roots, or of 4 MiB.
func gcPercent(live, roots uint64) int {
	return int(max(leastPercent, 100*(heapFloor-min(live, heapFloor))/max(live+roots, 4<<20)))
}
