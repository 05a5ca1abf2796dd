package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/holdpoint/holdpoint/activities"
)

// retentionAttempts is few, because the schedule runs the workflow again.
const retentionAttempts = 3

// Retention deletes the records that are past their workspace's retention.
func Retention(ctx workflow.Context) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: runTimeout, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: retentionAttempts},
	})
	var retention *activities.Retention
	return workflow.ExecuteActivity(ctx, retention.Trim).Get(ctx, nil)
}
