package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/rouse/rouse/internal/plumbing/wait"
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
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atLastCheck, atLastFree uint64
	for wait.Sleep(ctx, idleCheck) {
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-atLastCheck < quietBytes && now-atLastFree > worthFreeingBytes {
			debug.FreeOSMemory()
			atLastFree = now
		}
		atLastCheck = now
	}
}
