package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// retentionAttempts is few, because the schedule runs the workflow again.
const retentionAttempts = 3

// Retention deletes the records that are past their workspace's retention.
func Retention(ctx workflow.Context) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: runTimeout, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: retentionAttempts},
	})
	return workflow.ExecuteActivity(ctx, gates.Trim).Get(ctx, nil)
}
