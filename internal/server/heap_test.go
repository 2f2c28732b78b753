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
	large := make([]byte, 2*heapFloor)
	testkit.Eventually(t, "the least pace", func() bool { return after("/gc/gogc:percent") == leastPercent })
	runtime.KeepAlive(large)
	testkit.Eventually(t, "a goal near the floor", func() bool {
		goal := after("/gc/heap/goal:bytes")
		return goal > heapFloor*2/3 && goal < heapFloor*11/10
	})
}
