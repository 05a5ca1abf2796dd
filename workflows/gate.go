// Package workflows holds Holdpoint's Temporal workflows. They are deterministic, and take and return only ids,
// names and statuses. PostgreSQL is the authority: a workflow acts on what an activity read there, never on a ring.
package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/holdpoint/holdpoint/activities"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// The names by which a gate's workflow is reached.
const (
	GateType       = "Gate"
	GateIDPrefix   = "gate/"
	DecisionSignal = "decision"
	DecisionUpdate = "decision"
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

	// rung holds a ring that came as an update.
	rung workflow.Channel

	// telling are the notifications that have been started. Nothing but the workflow's own end waits for them.
	telling []workflow.Future
}

// Gate announces a held call, waits for a person or the deadline, and then sees an approved call to its end.
func Gate(ctx workflow.Context, input *holdpointv1.GateInput) (*holdpointv1.GateState, error) {
	g := &gate{
		input: input, ref: &holdpointv1.GateRef{GateId: input.GetGateId()}, state: new(holdpointv1.GateState),
		rung: workflow.NewBufferedChannel(ctx, 1),
	}
	if err := workflow.SetQueryHandler(ctx, StateQuery, func() (*holdpointv1.GateState, error) { return g.state, nil }); err != nil {
		return nil, err
	}
	if err := workflow.SetUpdateHandler(ctx, DecisionUpdate, g.ring); err != nil {
		return nil, err
	}
	if err := g.read(ctx); err != nil {
		return nil, err
	}
	if g.pending() {
		g.announce(ctx)
	}
	if err := g.awaitDecision(ctx); err != nil {
		return nil, err
	}
	g.tellOf(ctx, holdpointv1.Occasion_OCCASION_ENDED)
	if status := g.callStatus(); status == store.CallApproved || status == store.CallRunning {
		if err := g.runCall(ctx); err != nil {
			return nil, err
		}
	}
	if g.callStatus().Final() {
		g.tellOf(ctx, holdpointv1.Occasion_OCCASION_OUTCOME)
	}
	if err := g.showOutcome(ctx); err != nil {
		return nil, err
	}
	g.finishTelling(ctx)
	dropRings(ctx) // A read may have seen the decision before its ring came.
	return g.state, nil
}

func (g *gate) pending() bool {
	return g.state.GetStatus() == holdpointv1.GateStatus_GATE_STATUS_PENDING
}

func (g *gate) callStatus() store.CallStatus { return store.CallStatus(g.state.GetCallStatus()) }

// ring is the doorbell as an update, which Temporal hands to a worker without writing anything first.
func (g *gate) ring(workflow.Context) error {
	g.rung.SendAsync(nil)
	return nil
}

// awaitDecision reads the gate's row at each ring of the doorbell and at the deadline, until it says that the gate has ended.
func (g *gate) awaitDecision(ctx workflow.Context) error {
	doorbell := workflow.GetSignalChannel(ctx, DecisionSignal)
	var deadline workflow.Future
	for g.pending() {
		if deadline == nil || deadline.IsReady() {
			deadline = timerUntil(ctx, g.input.GetExpiresAt(), "Wait for a person")
		}
		workflow.NewSelector(ctx).
			AddReceive(doorbell, func(c workflow.ReceiveChannel, _ bool) { c.Receive(ctx, nil) }).
			AddReceive(g.rung, func(c workflow.ReceiveChannel, _ bool) { c.Receive(ctx, nil) }).
			AddFuture(deadline, func(workflow.Future) {}).
			Select(ctx)
		dropRings(ctx) // One read answers them all.
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := g.read(ctx); err != nil {
			return err
		}
	}
	return nil
}

// dropRings empties the doorbell. What a ring carries is never decoded.
func dropRings(ctx workflow.Context) {
	doorbell := workflow.GetSignalChannel(ctx, DecisionSignal)
	for range doorbell.Len() {
		doorbell.ReceiveAsync(nil)
	}
}

func timerUntil(ctx workflow.Context, at *timestamppb.Timestamp, summary string) workflow.Future {
	return workflow.NewTimerWithOptions(ctx, max(at.AsTime().Sub(workflow.Now(ctx)), shortestWait), workflow.TimerOptions{Summary: summary})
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
