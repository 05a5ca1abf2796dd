package worker

import (
	"context"
	"sync"

	sdk "go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/proto"

	"github.com/holdpoint/holdpoint/activities"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/runs"
	"github.com/holdpoint/holdpoint/workflows"
)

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

// Run rings runs and keeps their schedules, until ctx ends.
func (r Runs) Run(ctx context.Context) {
	select {
	case <-r.Started():
	case <-ctx.Done():
		return
	}
	var loops sync.WaitGroup
	loops.Go(func() { r.keepSchedules(ctx) })
	r.answer(ctx, doorbell{
		workflow: workflows.Run, prefix: workflows.RunIDPrefix, signal: workflows.RingSignal, table: store.Runs,
		input: func(id string) proto.Message { return &holdpointv1.RunRef{RunId: id} },
	})
	loops.Wait()
}
