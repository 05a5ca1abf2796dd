// Package memory fits what the process holds to what it is doing.
package memory

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// headroom is how much a busy process may allocate between collections, if its live heap is smaller than that.
	headroom = 256 << 20

	// busyRate is the allocation per look above which the process counts as busy.
	busyRate  = 4 << 20
	lookEvery = 250 * time.Millisecond

	defaultPercent = 100
	maxGrowth      = 8
)

// TuneHeap gives the collector headroom while the process is busy, and takes it back when it is idle, until ctx ends.
// Each collection marks the whole live heap, Temporal's included, so at Go's default much of a call's time goes
// there. It leaves the collector alone if GOGC is set.
func TuneHeap(ctx context.Context) {
	runtime.MemProfileRate = 0 // Temporal's server links the heap profiler, which nothing here reads.
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for allocated, current := uint64(0), defaultPercent; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(samples)
		live, total := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		if percent := percentFor(live, total-allocated); percent != current {
			debug.SetGCPercent(percent)
			current = percent
		}
		allocated = total
	}
}

// percentFor moves in whole hundreds, because each change stops the world.
func percentFor(live, allocated uint64) int {
	if allocated < busyRate {
		return defaultPercent
	}
	return defaultPercent * int(min(max(headroom/max(live, 1), 1), maxGrowth)) //nolint:gosec // It is bounded.
}
