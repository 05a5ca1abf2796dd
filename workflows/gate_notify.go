package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/holdpoint/holdpoint/activities"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

const notifyTimeout = 5 * time.Minute

// notices only names activities.
var notices *activities.Notices

var summaries = map[holdpointv1.Occasion]string{
	holdpointv1.Occasion_OCCASION_WAITING:    "Tell people that the call is waiting",
	holdpointv1.Occasion_OCCASION_REMINDER:   "Remind people",
	holdpointv1.Occasion_OCCASION_ESCALATION: "Tell people of the escalation",
	holdpointv1.Occasion_OCCASION_ENDED:      "Update the Slack messages",
	holdpointv1.Occasion_OCCASION_OUTCOME:    "Tell the agent's callback",
}

// announce starts the first notification, and the timers of the reminder and the escalation. It does not block.
func (g *gate) announce(ctx workflow.Context) {
	g.tellOf(ctx, holdpointv1.Occasion_OCCASION_WAITING)
	g.ifPendingAt(ctx, g.input.GetRemindAt(), "Wait to remind", func(ctx workflow.Context) {
		g.tellAgain(ctx, holdpointv1.Occasion_OCCASION_REMINDER)
	})
	g.ifPendingAt(ctx, g.input.GetEscalateAt(), "Wait to escalate", func(ctx workflow.Context) {
		err := workflow.ExecuteActivity(beside(ctx, "Let more people decide"), gates.EscalateGate, g.ref).Get(ctx, nil)
		if err == nil && g.pending() {
			g.tellAgain(ctx, holdpointv1.Occasion_OCCASION_ESCALATION)
		}
	})
}

func (g *gate) ifPendingAt(ctx workflow.Context, at *timestamppb.Timestamp, summary string, do func(workflow.Context)) {
	if at == nil {
		return
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		if timerUntil(ctx, at, summary).Get(ctx, nil) == nil && g.pending() {
			do(ctx)
		}
	})
}

// tellOf starts a notification if there is somebody to tell.
func (g *gate) tellOf(ctx workflow.Context, occasion holdpointv1.Occasion) {
	if slices.Contains(g.input.GetOccasions(), occasion) {
		g.tell(ctx, occasion)
	}
}

// tellAgain starts a notification whatever the input says, because targets may have been added since.
func (g *gate) tellAgain(ctx workflow.Context, occasion holdpointv1.Occasion) {
	g.input.Occasions = append(g.input.Occasions, holdpointv1.Occasion_OCCASION_ENDED)
	g.tell(ctx, occasion)
}

func (g *gate) tell(ctx workflow.Context, occasion holdpointv1.Occasion) {
	input := &holdpointv1.NotifyInput{GateId: g.input.GetGateId(), Occasion: occasion}
	g.telling = append(g.telling, workflow.ExecuteActivity(beside(ctx, summaries[occasion]), notices.Notify, input))
}

// finishTelling keeps the workflow open until its notices are safe in PostgreSQL.
func (g *gate) finishTelling(ctx workflow.Context) {
	for _, told := range g.telling {
		_ = told.Get(ctx, nil) // A failure is in the history, and changes nothing about the gate.
	}
}

// beside returns the options of an activity that runs beside the gate's own steps.
func beside(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: notifyTimeout, ScheduleToCloseTimeout: runTimeout, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: untilItWorks, Summary: summary,
	})
}
