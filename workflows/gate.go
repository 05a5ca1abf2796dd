// Package workflows holds Holdpoint's Temporal workflows. They are deterministic, and take and return only ids,
// names and statuses. PostgreSQL is the authority: a workflow acts on what an activity read there, never on a signal.
package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/holdpoint/holdpoint/activities"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// The names by which a gate's workflow is reached.
const (
	GateType       = "Gate"
	GateIDPrefix   = "gate/"
	DecisionSignal = "decision"
	StateQuery     = "state"
)

const (
	// shortestWait keeps the workflow from spinning while Temporal's clock is ahead of PostgreSQL's.
	shortestWait = time.Second

	readTimeout      = 15 * time.Second
	runTimeout       = 24 * time.Hour
	heartbeatTimeout = 10 * time.Second
)

// untilItWorks suits activities that are safe to repeat, so an outage of any length only delays them.
var untilItWorks = &temporal.RetryPolicy{InitialInterval: 500 * time.Millisecond, MaximumInterval: 30 * time.Second}

// gates only names activities.
var gates *activities.Gates

type gate struct {
	input *holdpointv1.GateInput
	ref   *holdpointv1.GateRef
	state *holdpointv1.GateState
}

// Gate waits for a person or the deadline, and then sees an approved call to its end.
func Gate(ctx workflow.Context, input *holdpointv1.GateInput) (*holdpointv1.GateState, error) {
	g := &gate{input: input, ref: &holdpointv1.GateRef{GateId: input.GetGateId()}, state: new(holdpointv1.GateState)}
	if err := workflow.SetQueryHandler(ctx, StateQuery, func() (*holdpointv1.GateState, error) { return g.state, nil }); err != nil {
		return nil, err
	}
	if err := g.awaitDecision(ctx); err != nil {
		return nil, err
	}
	if status := store.CallStatus(g.state.GetCallStatus()); status == store.CallApproved || status == store.CallRunning {
		if err := g.runCall(ctx); err != nil {
			return nil, err
		}
	}
	return g.state, g.showOutcome(ctx)
}

// awaitDecision reads the gate's row at the start, at each ring of the doorbell and at the deadline,
// until the row says that the gate has ended.
func (g *gate) awaitDecision(ctx workflow.Context) error {
	doorbell := workflow.GetSignalChannel(ctx, DecisionSignal)
	var deadline workflow.Future
	for {
		if err := g.read(ctx); err != nil || g.state.GetStatus() != holdpointv1.GateStatus_GATE_STATUS_PENDING {
			return err
		}
		if deadline == nil || deadline.IsReady() {
			left := max(g.input.GetExpiresAt().AsTime().Sub(workflow.Now(ctx)), shortestWait)
			deadline = workflow.NewTimerWithOptions(ctx, left, workflow.TimerOptions{Summary: "Wait for a person"})
		}
		workflow.NewSelector(ctx).
			AddReceive(doorbell, func(c workflow.ReceiveChannel, _ bool) { c.Receive(ctx, nil) }).
			AddFuture(deadline, func(workflow.Future) {}).
			Select(ctx)
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

func (g *gate) read(ctx workflow.Context) error {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: readTimeout, ScheduleToCloseTimeout: runTimeout, RetryPolicy: untilItWorks, Summary: "Read the gate's row",
	})
	return workflow.ExecuteLocalActivity(ctx, gates.ReadGate, g.ref).Get(ctx, &g.state)
}

// runCall may be attempted any number of times. The claim in PostgreSQL is what sends the call at most once.
func (g *gate) runCall(ctx workflow.Context) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: runTimeout, HeartbeatTimeout: heartbeatTimeout, RetryPolicy: untilItWorks,
		Summary: "Admit the call again, claim it and send it",
	})
	return workflow.ExecuteActivity(ctx, gates.RunCall, g.ref).Get(ctx, &g.state)
}
