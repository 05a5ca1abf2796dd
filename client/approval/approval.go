// Package approval adds a Holdpoint approval to a Temporal workflow of your own, in one call.
//
// It reaches Holdpoint over HTTP with an agent's key, and shares neither a namespace nor a database with it.
// However often an activity is retried, one Ask asks once. The wait adds nothing to your history.
package approval

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const (
	// attemptLasts leaves room for one long poll.
	attemptLasts = time.Minute

	withdrawWithin = 5 * time.Minute
)

// Status is how a question ended.
type Status string

// The statuses. Only Approved lets you go on.
const (
	Approved Status = "approved"
	Denied   Status = "denied"
	Expired  Status = "expired"

	// Failed means that the run ended without an answer: it was cancelled, a step failed, or it reached no Approval node.
	Failed Status = "failed"
)

// Decision is the answer.
type Decision struct {
	Status Status

	// By and Note are the address and the words of the person who decided last.
	By, Note string

	// URL is the run's page.
	URL string
}

// Ask starts the Holdpoint workflow of that name, which must have an Approval node, and waits for its end.
// The input is anything that your data converter writes as a JSON object; it is part of your history, as any
// activity's argument is. If ctx is cancelled, the question is withdrawn.
func Ask[T any](ctx workflow.Context, name string, input T) (Decision, error) {
	var holdpoint *Activities
	options := workflow.ActivityOptions{
		StartToCloseTimeout: attemptLasts, RetryPolicy: &temporal.RetryPolicy{MaximumInterval: 5 * time.Second},
		Summary: "Ask Holdpoint: " + name,
	}
	ctx = workflow.WithActivityOptions(ctx, options)
	// The start is seen to its end even when ctx is cancelled, or there would be no id to withdraw.
	steady, _ := workflow.NewDisconnectedContext(ctx)
	var runID string
	if err := workflow.ExecuteActivity(steady, "StartHoldpointRun", name, input).Get(steady, &runID); err != nil {
		return Decision{}, err
	}
	var decision Decision
	err := workflow.ExecuteActivity(ctx, holdpoint.AwaitHoldpointRun, runID).Get(ctx, &decision)
	if temporal.IsCanceledError(err) {
		options.ScheduleToCloseTimeout = withdrawWithin
		steady = workflow.WithActivityOptions(steady, options)
		if failure := workflow.ExecuteActivity(steady, holdpoint.CancelHoldpointRun, runID).Get(steady, nil); failure != nil {
			err = errors.Join(err, failure)
		}
	}
	return decision, err
}
