package worker

import (
	"context"

	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/store"
)

// doorbell wakes the workflows of one table's rows. A row says when it is due, in the transaction that makes it so,
// and comes due again until its workflow puts it to rest. No crash loses a ring, and a stopped workflow starts again.
type doorbell struct {
	// workflow is a workflow function or its type. A row's workflow has the id prefix + the row's id.
	workflow       any
	prefix, signal string
	input          func(id string) proto.Message
	table          store.Rung
}

// answer rings for the rows that are due, until ctx ends.
func (w *Worker) answer(ctx context.Context, bell doorbell) {
	due, stop := w.Gate.Watch(string(bell.table))
	defer stop()
	loop.Until(ctx, 0, "waiting workflows cannot be rung; they will catch up", func() (bool, error) {
		more, err := w.ringDue(ctx, &bell)
		if !more {
			loop.SleepOrWake(ctx, outboxEvery, due)
		}
		return false, err
	})
}

func (w *Worker) ringDue(ctx context.Context, bell *doorbell) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	due, err := w.Store.TakeToRing(ctx, bell.table, outboxBatch)
	var group errgroup.Group
	group.SetLimit(relayers)
	for _, id := range due {
		group.Go(func() error {
			_, err := w.Client.SignalWithStartWorkflow(ctx, bell.prefix+id, bell.signal, nil,
				client.StartWorkflowOptions{TaskQueue: w.TaskQueue}, bell.workflow, bell.input(id))
			return err
		})
	}
	if err == nil {
		err = group.Wait()
	}
	return err == nil && len(due) == outboxBatch, err
}
