package worker

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/workflows"
)

const (
	reviveEvery = 5 * time.Second

	// visibilityLag is how late a closed workflow may show in a list and still be found.
	visibilityLag = 30 * time.Second
)

// revive starts again, from their rows, the workflows that ended before their calls did: terminated, cancelled or failed.
func (w *Worker) revive(ctx context.Context) {
	since := time.Unix(0, 0)
	loop.Until(ctx, reviveEvery, "stopped workflows cannot be listed", func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, store.PassTimeout)
		defer cancel()
		began := time.Now()
		err := w.reviveSince(ctx, since)
		if err == nil {
			since = began.Add(-visibilityLag)
		}
		return false, err
	})
}

func (w *Worker) reviveSince(ctx context.Context, since time.Time) error {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf(
		"WorkflowType = %q AND TaskQueue = %q AND ExecutionStatus IN ('Terminated', 'Canceled', 'Failed', 'TimedOut') AND CloseTime > %q",
		workflows.GateType, w.TaskQueue, since.UTC().Format(time.RFC3339))}
	for {
		page, err := w.Client.ListWorkflow(ctx, request)
		if len(page.GetExecutions()) == 0 {
			return err
		}
		var gateIDs []string
		for _, stopped := range page.GetExecutions() {
			gateIDs = append(gateIDs, strings.TrimPrefix(stopped.GetExecution().GetWorkflowId(), workflows.GateIDPrefix))
		}
		if err := w.Store.RingUnfinished(ctx, gateIDs); err != nil || len(page.GetNextPageToken()) == 0 {
			return err
		}
		request.NextPageToken = page.GetNextPageToken()
	}
}
