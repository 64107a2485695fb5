package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// headroomBytes spaces out collections while the heap is small. Unlike a higher
	// GOGC it does not grow with the heap, and pages never written take no memory.
	headroomBytes = 64 << 20
	idleCheck     = 4 * time.Second
	// quietBytes is more than an idle worker allocates between two checks, and
	// worthFreeingBytes is enough garbage to be worth a collection.
	quietBytes        = 1 << 20
	worthFreeingBytes = 4 << 20
)

// paceMemory lets a busy worker collect seldom, and has a quiet one give its memory back.
func paceMemory(ctx context.Context) {
	headroom := make([]byte, headroomBytes)
	defer runtime.KeepAlive(headroom)
	ticker := time.NewTicker(idleCheck)
	defer ticker.Stop()
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for atLastCheck, atLastFree := uint64(0), uint64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-atLastCheck < quietBytes && now-atLastFree > worthFreeingBytes {
			debug.FreeOSMemory()
			atLastFree = now
		}
		atLastCheck = now
	}
}
