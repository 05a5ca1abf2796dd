package worker

import (
	"context"
	"time"

	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/holdpoint/holdpoint/internal/loop"
)

// ringPause keeps a stream of calls that wake nothing from costing a query each.
const ringPause = 10 * time.Millisecond

// doorbell wakes the workflows of one table's rows. A row says when it is due, in the transaction that makes it so,
// and comes due again until its workflow puts it to rest. No crash loses a ring, and a stopped workflow starts again.
type doorbell struct {
	// workflow is a workflow function or its type. A row's workflow has the id prefix + the row's id.
	workflow       any
	prefix, signal string
	input          func(id string) proto.Message

	// take returns the ids of rows that are due, and due says that this replica has just made one so.
	take func(ctx context.Context, limit int) ([]string, error)
	due  <-chan struct{}
}

// answer rings for the rows that are due, until ctx ends.
func (w *Worker) answer(ctx context.Context, bell doorbell) {
	loop.Until(ctx, 0, "waiting workflows cannot be rung; they will catch up", func() (bool, error) {
		began, changed := time.Now(), w.Gate.Changed()
		more, err := w.ringDue(ctx, &bell)
		if err != nil {
			loop.Sleep(ctx, ringPause)
		}
		if !more {
			select {
			case <-changed:
				loop.SleepOrWake(ctx, ringPause-time.Since(began), bell.due)
			case <-bell.due:
			case <-time.After(outboxEvery):
			case <-ctx.Done():
			}
		}
		return false, err
	})
}

func (w *Worker) ringDue(ctx context.Context, bell *doorbell) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	due, err := bell.take(ctx, outboxBatch)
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
