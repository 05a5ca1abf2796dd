// Package activities adapts Temporal's activities to the gate and the notifiers. Only ids and statuses cross it.
package activities

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// heartbeatEvery is well within the heartbeat timeouts that workflows set.
const heartbeatEvery = 2 * time.Second

// Gates are the activities that read a gate and run its call.
type Gates struct {
	Service *gate.Service
}

// ReadGate returns what PostgreSQL says of a gate, after expiring it if it is overdue.
func (a *Gates) ReadGate(ctx context.Context, ref *holdpointv1.GateRef) (*holdpointv1.GateState, error) {
	state, err := a.Service.State(ctx, ref.GetGateId())
	return state, ForHistory(ctx, err)
}

// RunCall admits an approved call again, claims it and sends it. Another attempt finds the claim, and sends nothing.
func (a *Gates) RunCall(ctx context.Context, ref *holdpointv1.GateRef) (*holdpointv1.GateState, error) {
	defer Heartbeat(ctx)()
	state, err := a.Service.Advance(ctx, ref.GetGateId())
	return state, ForHistory(ctx, err)
}

// Heartbeat tells Temporal that the activity is alive, until the returned function is called.
func Heartbeat(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		ticker := time.NewTicker(heartbeatEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				activity.RecordHeartbeat(ctx)
			}
		}
	}()
	return stop
}

// ForHistory returns the error that Temporal may keep: a fault's code, or nothing of any other cause, which is logged.
// A thing that is gone is not retried.
func ForHistory(ctx context.Context, err error) error {
	f, isFault := errors.AsType[*fault.Error](err)
	switch {
	case err == nil:
		return nil
	case isFault:
		return temporal.NewApplicationErrorWithOptions(f.Code, f.Code, temporal.ApplicationErrorOptions{NonRetryable: f.Kind == fault.NotFound})
	case ctx.Err() == nil:
		info := activity.GetInfo(ctx)
		slog.Warn("an activity failed", "activity", info.ActivityType.Name, "workflow", info.WorkflowExecution.ID, "error", err)
	}
	return temporal.NewApplicationError("the cause is in Holdpoint's log", "internal")
}
