package worker

import (
	"context"

	sdk "go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/proto"

	"github.com/holdpoint/holdpoint/activities"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/turns"
	"github.com/holdpoint/holdpoint/workflows"
)

// Turns is the part of a worker that serves agents' turns.
type Turns struct {
	*Worker
	Service *turns.Service
}

// Register adds the workflow and the activity of turns.
func (t Turns) Register(registry sdk.Registry) {
	registry.RegisterWorkflow(workflows.Turn)
	registry.RegisterActivity(&activities.Turns{Service: t.Service})
}

// Run rings turns until ctx ends.
func (t Turns) Run(ctx context.Context) {
	select {
	case <-t.Started():
	case <-ctx.Done():
		return
	}
	t.answer(ctx, doorbell{
		workflow: workflows.Turn, prefix: workflows.TurnIDPrefix, signal: workflows.TurnSignal, table: store.Turns,
		input: func(id string) proto.Message { return &holdpointv1.TurnRef{TurnId: id} },
	})
}
