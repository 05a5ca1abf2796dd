package activities

import (
	"context"

	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/turns"
)

// Turns is the activity that moves an agent's turn on.
type Turns struct {
	Service *turns.Service
}

// AdvanceTurn asks the model if that is due, and makes its calls. Another attempt finds them made.
func (a *Turns) AdvanceTurn(ctx context.Context, ref *holdpointv1.TurnRef) (*holdpointv1.TurnState, error) {
	defer Heartbeat(ctx)()
	state, err := a.Service.Advance(ctx, ref.GetTurnId(), ref.GetModelFailures())
	return state, ForHistory(ctx, err)
}
