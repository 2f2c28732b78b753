package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A pace is how far the heap may grow between collections: by a share of what is live, and
// at least to a floor. On Go's default, a busy gateway collects every few hundred calls.
type pace struct{ percent, floor uint64 }

// Ordinary calls leave little garbage, so the heap is kept tight until collecting takes over busyShare of the time.
var tight, roomy = pace{50, 11 << 20}, pace{100, 16 << 20}

const busyShare = 0.14

// KeepHeapFloor paces the process's garbage collector, unless GOGC does.
func KeepHeapFloor() {
	if os.Getenv("GOGC") == "" {
		adjust(spent{})
	}
}

// spent is the runtime's count of seconds so far, and the collector's share of them of late.
type spent struct{ collecting, working, idle, share float64 }

// adjust runs again after each collection.
func adjust(before spent) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"},
		{Name: "/cpu/classes/gc/total:cpu-seconds"}, {Name: "/cpu/classes/user:cpu-seconds"}, {Name: "/cpu/classes/idle:cpu-seconds"},
	}
	metrics.Read(samples)
	now := before.then(samples[3].Value.Float64(), samples[4].Value.Float64(), samples[5].Value.Float64()/float64(runtime.GOMAXPROCS(0)))
	debug.SetGCPercent(now.pace().gcPercent(samples[0].Value.Uint64(), samples[1].Value.Uint64()+samples[2].Value.Uint64()))
	runtime.AddCleanup(new(*byte), adjust, now)
}

// then weighs the last cycle at a quarter, so that one slow collection does not change the pace.
func (s spent) then(collecting, working, idle float64) spent {
	if all := collecting - s.collecting + working - s.working; all > 0 && s.working > 0 {
		// In a process that is mostly idle, any collection is a large share of little.
		s.share += ((collecting-s.collecting)/max(all, idle-s.idle) - s.share) / 4
	}
	return spent{collecting, working, idle, s.share}
}

func (s spent) pace() pace {
	if s.share > busyShare {
		return roomy
	}
	return tight
}

// gcPercent solves the runtime's rule for its goal: the live heap, plus this share of it and of the roots, or of 4 MiB.
func (p pace) gcPercent(live, roots uint64) int {
	return int(max(p.percent, 100*(p.floor-min(live, p.floor))/max(live+roots, 4<<20)))
}
