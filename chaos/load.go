package main

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/chaos/check"
)

// load is agents that each carry out one errand after another.
type load struct {
	site     *site
	seed     uint64
	troubles []weighted[trouble]

	begun atomic.Int64
	// held counts the held calls that have ended.
	held atomic.Int64
}

// run works until more says to stop, which may also set the pace, and then lets the errands under way end.
func (l *load) run(ctx context.Context, agents int, more func() bool) error {
	group, ctx := errgroup.WithContext(ctx)
	for range agents {
		group.Go(func() error {
			for more() {
				p := newPlan(l.seed, int(l.begun.Add(1)), l.troubles)
				if err := l.site.newErrand(p).run(ctx); err != nil {
					return err
				}
				if p.verdict == check.Hold {
					l.held.Add(1)
				}
			}
			return nil
		})
	}
	return group.Wait()
}
