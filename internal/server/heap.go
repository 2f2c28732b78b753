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

// KeepHeapFloor paces the process's garbage collector, unless GOGC does.
func KeepHeapFloor() {
	if os.Getenv("GOGC") == "" {
		pace(struct{}{})
	}
}

// pace runs again after each collection.
func pace(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(gcPercent(samples[0].Value.Uint64(), samples[1].Value.Uint64()+samples[2].Value.Uint64(), samples[3].Value.Uint64()))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}

// gcPercent solves the runtime's rule for its goal: the live heap, plus this share of it and of the roots, or of 4 MiB.
// Above the floor, message bodies earn the heap half the growth that other memory does, as they need no scanning.
func gcPercent(live, roots, scanned uint64) int {
	growth := max(heapFloor-min(live, heapFloor), live/2, min(scanned, live)+roots)
	return int(100 * growth / max(live+roots, 4<<20))
}
