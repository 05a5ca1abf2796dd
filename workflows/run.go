package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/holdpoint/holdpoint/activities"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// The names by which a run's workflow is reached.
const (
	RunIDPrefix = "run/"
	RingSignal  = "ring"
)

const (
	// maxRunHistory is the number of events after which a run goes on in a new history.
	maxRunHistory = 2000

	// scheduledStartWithin is how late a schedule's tick may still start its run.
	scheduledStartWithin = time.Hour
)

// runs only names activities.
var runs *activities.Runs

// Run sees a workflow run to its end. It does what can be done, and then sleeps until a call that the run waits
// for has ended or a Wait node is over. Its history is the same for every definition, and holds none of its data.
func Run(ctx workflow.Context, ref *holdpointv1.RunRef) (*holdpointv1.RunProgress, error) {
	doorbell := workflow.GetSignalChannel(ctx, RingSignal)
	defer drain(doorbell)
	advancing := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: runTimeout, HeartbeatTimeout: heartbeatTimeout, RetryPolicy: untilItWorks, Summary: "Take the steps that are ready",
	})
	for workflow.GetInfo(ctx).GetCurrentHistoryLength() < maxRunHistory {
		drain(doorbell) // The pass below answers every ring so far.
		var progress *holdpointv1.RunProgress
		if err := workflow.ExecuteActivity(advancing, runs.AdvanceRun, ref).Get(ctx, &progress); err != nil {
			return nil, err
		}
		if progress.GetStatus() != string(store.RunRunning) {
			return progress, nil
		}
		if err := sleep(ctx, doorbell, progress); err != nil {
			return nil, err
		}
	}
	return nil, workflow.NewContinueAsNewError(ctx, Run, ref)
}

func drain(doorbell workflow.ReceiveChannel) {
	for range doorbell.Len() {
		doorbell.ReceiveAsync(nil)
	}
}

func sleep(ctx workflow.Context, doorbell workflow.ReceiveChannel, progress *holdpointv1.RunProgress) error {
	rung := func() bool { return doorbell.Len() > 0 }
	switch after := progress.GetGoOnAfter(); {
	case after == nil:
		return workflow.Await(ctx, rung)
	case after.AsDuration() > 0:
		timed, stop := workflow.WithCancel(ctx)
		defer stop()
		_, err := workflow.AwaitWithTimeout(timed, after.AsDuration(), rung)
		return err
	}
	return nil
}

// ScheduledRun is one tick of a workflow's schedule.
func ScheduledRun(ctx workflow.Context, ref *holdpointv1.ScheduleRef) (run *holdpointv1.RunRef, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: readTimeout, ScheduleToCloseTimeout: scheduledStartWithin, RetryPolicy: untilItWorks,
	})
	err = workflow.ExecuteActivity(ctx, runs.StartScheduledRun, ref).Get(ctx, &run)
	return run, err
}
