package main

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/internal/loop"
)

const (
	// overlap is how many faults may be under way at once.
	overlap = 2

	progressPoll = 50 * time.Millisecond
	// stuckAfter keeps a run that makes no progress from waiting for ever.
	stuckAfter = time.Minute
)

// runCmd is mixed load under faults.
type runCmd struct {
	Cluster clusterFlags `embed:""`
	Seed    uint64       `default:"1" help:"Fixes the errands and the order, targets and lengths of the faults."`
	Holds   int          `default:"250" help:"The fewest held calls."`
	Faults  int          `default:"11" help:"How many faults."`
	Agents  int          `default:"64" help:"How many errands are under way at once."`
	Long    int          `default:"25" help:"One fault in this many outlasts a call's lease."`
}

func (r *runCmd) Run(ctx context.Context) error {
	return onCluster(ctx, r.Cluster, func(c *cluster) error { return r.trial(ctx, c, c.faults(), usualTroubles) })
}

func (r *runCmd) trial(ctx context.Context, c *cluster, faults []weighted[[]fault], troubles []weighted[trouble]) error {
	l := &load{site: c.site, seed: r.Seed, troubles: troubles}
	var healed atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return l.run(ctx, r.Agents, func() bool { return !healed.Load() || l.held.Load() < int64(r.Holds) })
	})
	group.Go(func() error {
		defer healed.Store(true)
		return r.inflict(ctx, l, faults)
	})
	return group.Wait()
}

// inflict spreads the faults evenly over the held calls, so that a slow machine has the same run as a fast one.
func (r *runCmd) inflict(ctx context.Context, l *load, groups []weighted[[]fault]) error {
	var (
		random  = seeded(r.Seed, 0)
		started = time.Now()
		busy    = map[string]*sync.Mutex{}
		kinds   = tally{}
	)
	striking, ctx := errgroup.WithContext(ctx)
	striking.SetLimit(overlap)
	for i, f := range schedule(random, groups, r.Faults) {
		lasts := shortestFault + time.Duration(random.Int64N(int64(longestFault-shortestFault)))
		if (i+1)%max(r.Long, 1) == 0 {
			lasts = outlastsLease
		}
		due, since := int64((i+1)*r.Holds/(r.Faults+1)), time.Now()
		for l.held.Load() < due && time.Since(since) < stuckAfter && ctx.Err() == nil {
			loop.Sleep(ctx, progressPoll)
		}
		if ctx.Err() != nil {
			break
		}
		if busy[f.part] == nil {
			busy[f.part] = new(sync.Mutex)
		}
		part := busy[f.part]
		part.Lock()
		kinds[f.kind]++
		striking.Go(func() error {
			defer part.Unlock()
			fmt.Printf("%6.0fs %6d held  fault %3d  %s (%s), %.1fs\n", time.Since(started).Seconds(), l.held.Load(), i+1, f.kind, f.part, lasts.Seconds())
			return f.strike(ctx, func() { loop.Sleep(ctx, lasts) })
		})
	}
	err := striking.Wait()
	kinds.print("Faults")
	return err
}
