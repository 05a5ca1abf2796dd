package worker

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/workflows"
)

const retentionEvery = time.Hour

// RetentionSchedule returns the id of the Temporal schedule that trims old records.
func RetentionSchedule(taskQueue string) string { return taskQueue + "/retention" }

// scheduleRetention creates the schedule unless it exists, so an operator's changes to it stay.
func (w *Worker) scheduleRetention(ctx context.Context) {
	loop.Until(ctx, connectAgainAfter, "the retention schedule cannot be created", func() (bool, error) {
		id := RetentionSchedule(w.TaskQueue)
		_, err := w.Client.ScheduleClient().Create(ctx, client.ScheduleOptions{
			ID: id, Spec: client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: retentionEvery}}},
			Action: &client.ScheduleWorkflowAction{ID: id, Workflow: workflows.Retention, TaskQueue: w.TaskQueue},
		})
		return err == nil || errors.Is(err, temporal.ErrScheduleAlreadyRunning), err
	})
}
