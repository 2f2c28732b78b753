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
	near := func(percent uint64) func() bool {
		return func() bool { now := after("/gc/gogc:percent"); return now <= percent && now >= percent-10 }
	}
	pointers := make([]*byte, heapFloor/2)
	testkit.Eventually(t, "the usual pace", near(100))
	runtime.KeepAlive(pointers)
	bodies := make([]byte, 4*heapFloor)
	testkit.Eventually(t, "half of it, for memory that needs no scanning", near(50))
	runtime.KeepAlive(bodies)
	testkit.Eventually(t, "a goal near the floor", func() bool {
		goal := after("/gc/heap/goal:bytes")
		return goal > heapFloor*2/3 && goal < heapFloor*11/10
	})
}
