package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	idleCheck = 4 * time.Second
	// quietBytes is more than an idle worker allocates between two checks, and
	// worthFreeingBytes is enough garbage to be worth a collection.
	quietBytes        = 1 << 20
	worthFreeingBytes = 4 << 20
)

// collectLessOften halves the garbage collector's share of a burst, unless the
// operator has chosen otherwise. It costs an idle worker nothing, since that frees its memory.
func collectLessOften() {
	const heapGrowthPercent = 200
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapGrowthPercent)
	}
}

// freeMemoryWhenQuiet gives a burst's memory back at once. The runtime would take minutes.
func freeMemoryWhenQuiet(ctx context.Context) {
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
