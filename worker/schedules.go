package worker

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/runs"
	"github.com/holdpoint/holdpoint/workflows"
)

const (
	scheduleAtMostEvery = 200 * time.Millisecond

	// catchUpWithin keeps the ticks of a long outage from all starting at its end.
	catchUpWithin = 10 * time.Minute
)

func (r Runs) schedulePrefix() string { return r.TaskQueue + "/workflow/" }

// keepSchedules gives each version of a scheduled workflow a Temporal schedule, and removes it with that version.
// One that no replica saw go removes itself at its next tick.
func (r Runs) keepSchedules(ctx context.Context) {
	made := map[string]bool{}
	loop.Until(ctx, scheduleAtMostEvery, "the schedules of workflows cannot be brought up to date", func() (bool, error) {
		changed := r.Service.Policy.Changed()
		if err := r.syncSchedules(ctx, made); err != nil {
			return false, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
		return false, nil
	})
}

func (r Runs) syncSchedules(ctx context.Context, made map[string]bool) (failures error) {
	wanted := map[string]bool{}
	for _, w := range r.Service.Policy.Workspaces() {
		for _, workflow := range w.Workflows() {
			if workflow.Doc.Schedule == nil {
				continue
			}
			id := r.schedulePrefix() + runs.ScheduleName(workflow)
			if wanted[id] = true; !made[id] {
				err := r.createSchedule(ctx, id, w.Name, workflow)
				made[id], failures = err == nil, errors.Join(failures, err)
			}
		}
	}
	for id := range made {
		if wanted[id] {
			continue
		}
		err := r.Client.ScheduleClient().GetHandle(ctx, id).Delete(ctx)
		if _, gone := errors.AsType[*serviceerror.NotFound](err); gone || err == nil {
			delete(made, id)
		} else {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (r Runs) createSchedule(ctx context.Context, id, workspace string, workflow *snapshot.Workflow) error {
	schedule := workflow.Doc.Schedule
	spec := client.ScheduleSpec{TimeZoneName: schedule.TimeZone}
	if schedule.Cron != "" {
		spec.CronExpressions = []string{schedule.Cron}
	} else {
		spec.Intervals = []client.ScheduleIntervalSpec{{Every: schedule.Every.Std()}}
	}
	_, err := r.Client.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: id, Spec: spec, CatchupWindow: catchUpWithin,
		Action: &client.ScheduleWorkflowAction{
			ID: "tick/" + workflow.ID, Workflow: workflows.ScheduledRun, TaskQueue: r.TaskQueue,
			Args: []any{&holdpointv1.ScheduleRef{Workspace: workspace, Workflow: workflow.Doc.Name, ScheduleId: id}},
		},
	})
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return nil
	}
	return err
}
