package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/workflows"
)

const (
	relayers    = 16
	outboxEvery = time.Second
	outboxBatch = 100
)

// relay tells Temporal of this replica's outbox entries as they are made, and of any that are left in the table.
// Telling it twice is harmless.
func (w *Worker) relay(ctx context.Context) {
	var prompt sync.WaitGroup
	defer prompt.Wait()
	for range relayers {
		prompt.Go(func() {
			for {
				select {
				case post := <-w.Gate.Posted():
					_ = w.deliver(ctx, post.Entry, post.Committed) // it stays in the table
				case <-ctx.Done():
					return
				}
			}
		})
	}
	loop.Until(ctx, outboxEvery, "the outbox cannot be relayed to Temporal; it will catch up", func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, store.PassTimeout)
		defer cancel()
		return false, w.catchUp(ctx)
	})
}

func (w *Worker) catchUp(ctx context.Context) error {
	for {
		entries, err := w.Store.TakeOutbox(ctx, outboxBatch)
		if err != nil {
			return err
		}
		var group errgroup.Group
		group.SetLimit(relayers)
		for _, entry := range entries {
			group.Go(func() error { return w.deliver(ctx, entry, func() bool { return true }) })
		}
		if err := group.Wait(); err != nil || len(entries) < outboxBatch {
			return err
		}
	}
}

// deliver tells Temporal of an entry, and clears it if it is in the table.
func (w *Worker) deliver(ctx context.Context, entry *store.OutboxEntry, committed func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	tell := w.startGate
	if entry.Action == store.OutboxRing {
		tell = w.ring
	}
	if err := tell(ctx, entry.GateID); err != nil || !committed() {
		return err
	}
	return w.Store.ClearOutbox(ctx, entry)
}

// ring wakes a gate's workflow. One that is not running yet, or no longer, is started and reads the row first.
func (w *Worker) ring(ctx context.Context, gateID string) error {
	_, err := w.Client.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: workflows.GateIDPrefix + gateID, UpdateName: workflows.DecisionUpdate, WaitForStage: client.WorkflowUpdateStageAccepted,
	})
	if _, stopped := errors.AsType[*serviceerror.NotFound](err); stopped {
		return w.startGate(ctx, gateID)
	}
	return err
}

// startGate starts a gate's workflow, unless it is running or has completed.
func (w *Worker) startGate(ctx context.Context, gateID string) error {
	input, err := w.Gate.WorkflowInput(ctx, gateID)
	if err != nil {
		return err
	}
	options := client.StartWorkflowOptions{
		ID: workflows.GateIDPrefix + gateID, TaskQueue: w.TaskQueue, EnableEagerStart: true,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
		StaticSummary:         "Agent " + input.GetAgent() + " waits to call " + input.GetTool(),
	}
	if w.searchable.Load() {
		options.TypedSearchAttributes = workflows.GateAttributes(input)
	}
	_, err = w.Client.ExecuteWorkflow(ctx, options, workflows.GateType, input)
	return err
}
