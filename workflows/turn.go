package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/holdpoint/holdpoint/activities"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// The names by which a turn's workflow is reached.
const (
	TurnIDPrefix = "turn/"
	TurnSignal   = "ring"
)

// agentTurns only names activities.
var agentTurns *activities.Turns

// Turn takes an agent's turn step by step to its end. While a call waits for a person, it waits for the doorbell,
// with no activity and no timer: the call's own gate keeps the deadline.
func Turn(ctx workflow.Context, ref *holdpointv1.TurnRef) (*holdpointv1.TurnState, error) {
	doorbell := workflow.GetSignalChannel(ctx, TurnSignal)
	for failures := int32(0); ; {
		for doorbell.ReceiveAsync(nil) {
			continue // The step reads whatever these rings were about.
		}
		state, err := advanceTurn(ctx, &holdpointv1.TurnRef{TurnId: ref.GetTurnId(), ModelFailures: failures})
		if err != nil {
			return nil, err
		}
		switch state.GetNext() {
		case holdpointv1.TurnNext_TURN_NEXT_END:
			return state, nil
		case holdpointv1.TurnNext_TURN_NEXT_RETRY:
			failures++
			err = workflow.Sleep(ctx, state.GetRetryAfter().AsDuration())
		case holdpointv1.TurnNext_TURN_NEXT_WAIT:
			failures = 0
			err = workflow.Await(ctx, func() bool { return doorbell.Len() > 0 })
		default:
			failures = 0
		}
		if err != nil {
			return nil, err
		}
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return nil, workflow.NewContinueAsNewError(ctx, Turn, ref)
		}
	}
}

func advanceTurn(ctx workflow.Context, ref *holdpointv1.TurnRef) (state *holdpointv1.TurnState, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: runTimeout, HeartbeatTimeout: heartbeatTimeout, RetryPolicy: untilItWorks,
		Summary: "Ask the model and make its calls",
	})
	err = workflow.ExecuteActivity(ctx, agentTurns.AdvanceTurn, ref).Get(ctx, &state)
	return state, err
}
