package server

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestHeapFloorGivesWayToALargeHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	debug.SetGCPercent(100)
	KeepHeapFloor()
	after := func(name string) uint64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	large := make([]byte, 2*roomy.floor)
	testkit.Eventually(t, "a pace with no floor", func() bool {
		percent := after("/gc/gogc:percent")
		return percent == tight.percent || percent == roomy.percent
	})
	runtime.KeepAlive(large)
	testkit.Eventually(t, "a goal near the floor", func() bool {
		goal := after("/gc/heap/goal:bytes")
		return goal > tight.floor*2/3 && goal < roomy.floor*11/10
	})
}

func TestTheHeapIsRoomyOnlyWhileCollectingIsCostly(t *testing.T) {
	s := spent{working: 1}
	for i, step := range []struct {
		cycles      int
		share, idle float64
		want        pace
	}{{20, 0.05, 0, tight}, {1, 0.3, 0, tight}, {5, 0.3, 0, roomy}, {10, 0.05, 0, tight}, {10, 0.9, 100, tight}} {
		for range step.cycles {
			s = s.then(s.collecting+step.share, s.working+1-step.share, s.idle+step.idle)
		}
		if s.pace() != step.want {
			t.Errorf("after step %d, with a share of %.2f: %+v", i, s.share, s.pace())
		}
	}
}
