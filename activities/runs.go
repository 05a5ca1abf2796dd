package activities

import (
	"context"
	"errors"
	"strings"

	"go.temporal.io/sdk/activity"

	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/runs"
)

// Runs are the activities that start workflow runs and move them on.
type Runs struct {
	Service *runs.Service

	// SchedulePrefix starts the id of each of this deployment's schedules.
	SchedulePrefix string
}

// AdvanceRun takes a run as far as it goes. Another attempt finds each step's call, and sends nothing twice.
func (a *Runs) AdvanceRun(ctx context.Context, ref *holdpointv1.RunRef) (*holdpointv1.RunProgress, error) {
	defer Heartbeat(ctx)()
	progress, err := a.Service.Advance(ctx, ref.GetRunId())
	return progress, ForHistory(ctx, err)
}

// StartScheduledRun starts the run of one tick. A schedule that has outlived its version of the workflow is removed.
func (a *Runs) StartScheduledRun(ctx context.Context, ref *holdpointv1.ScheduleRef) (*holdpointv1.RunRef, error) {
	tick := activity.GetInfo(ctx).WorkflowExecution.ID
	runID, err := a.Service.StartScheduled(ctx, ref.GetWorkspace(), ref.GetWorkflow(), strings.TrimPrefix(ref.GetScheduleId(), a.SchedulePrefix), tick)
	if errors.Is(err, runs.ErrUnscheduled) {
		// If this fails, the next tick tries again.
		_, err = activity.GetClient(ctx).ScheduleClient().GetHandle(ctx, ref.GetScheduleId()).Delete(ctx), nil
	}
	return &holdpointv1.RunRef{RunId: runID}, ForHistory(ctx, err)
}
