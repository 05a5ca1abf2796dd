package worker

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"
	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/activities"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/runs"
	"github.com/holdpoint/holdpoint/workflows"
)

// ringAtMostEvery keeps a stream of calls that belong to no run from costing a query each.
const ringAtMostEvery = 25 * time.Millisecond

// Runs is the part of a worker that serves workflow runs.
type Runs struct {
	*Worker
	Service *runs.Service
}

// Register adds the workflows and activities of runs.
func (r Runs) Register(registry sdk.Registry) {
	registry.RegisterWorkflow(workflows.Run)
	registry.RegisterWorkflow(workflows.ScheduledRun)
	registry.RegisterActivity(&activities.Runs{Service: r.Service, SchedulePrefix: r.schedulePrefix()})
}

// Run rings runs, keeps their schedules and deletes old ones, until ctx ends.
func (r Runs) Run(ctx context.Context) {
	select {
	case <-r.Started():
	case <-ctx.Done():
		return
	}
	var loops sync.WaitGroup
	loops.Go(func() { r.keepSchedules(ctx) })
	loops.Go(func() {
		repeat(ctx, retentionEvery, "old runs cannot be deleted", func() (bool, error) { return false, r.Service.Trim(ctx) })
	})
	repeat(ctx, ringAtMostEvery, "runs cannot be rung; they will catch up", func() (bool, error) {
		changed := r.Gate.Changed()
		more, err := r.ringDue(ctx)
		if !more {
			select {
			case <-changed:
			case <-r.Service.Due():
			case <-time.After(outboxEvery):
			case <-ctx.Done():
			}
		}
		return false, err
	})
	loops.Wait()
}

// ringDue signals the workflow of each run that is due, and starts it if it is not running.
func (r Runs) ringDue(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	due, err := r.Store.TakeRunsToRing(ctx, outboxBatch)
	var group errgroup.Group
	group.SetLimit(relayers)
	for _, runID := range due {
		group.Go(func() error {
			_, err := r.Client.SignalWithStartWorkflow(ctx, workflows.RunIDPrefix+runID, workflows.RingSignal, nil,
				client.StartWorkflowOptions{TaskQueue: r.TaskQueue}, workflows.Run, &holdpointv1.RunRef{RunId: runID})
			return err
		})
	}
	if err == nil {
		err = group.Wait()
	}
	return err == nil && len(due) == outboxBatch, err
}
