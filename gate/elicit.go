package gate

import (
	"context"
	"log/slog"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// askRequester opens a form gate for a tool that asked for input in the middle of a call, and goes on with
// the call in the background. The call stays in flight, so it does not survive a restart:
// an orderly stop declines the form, and a crash leaves the call unknown.
func (s *Service) askRequester(a *admission, input *source.InputNeeded) *Call {
	asking := *a
	// The tool's question may quote values, so it goes on the encrypted card and not into the journal.
	asking.decision = policy.Decision{
		Verdict: policy.Held, Reason: ReasonInputRequired, Arguments: a.decision.Arguments,
		Message: "The tool has started, and asks the user to fill in a form.",
		Pause: &policy.Pause{
			Cause: policy.CauseForm, Form: input.Schema,
			Hold: policy.Hold{Message: input.Message, Expires: policy.Duration(policy.FormExpires)}.Resolved(),
		},
	}
	gate, err := asking.newGate(&s.store.Queries)
	if err == nil {
		err = s.transact(s.background, func(ctx context.Context, c *change) error { return s.openForm(ctx, c, &asking, gate) })
	}
	if err != nil {
		slog.Warn("a tool's form could not be put to the user, so it was declined", "call", a.row.ID, "error", err)
		result, err := input.Resume(s.background, nil)
		return s.conclude(a, result, err)
	}
	a.row, a.isStored, a.notify = asking.row, true, nil
	call := s.present(&a.row)
	release := s.keepLease(a.row.ID)
	go func() {
		defer release()
		result, err := input.Resume(s.background, s.awaitForm(gate))
		s.conclude(a, result, err)
	}()
	return call
}

func (s *Service) openForm(ctx context.Context, c *change, a *admission, gate *store.Gate) error {
	if a.isStored {
		row, err := c.LockCall(ctx, a.row.ID)
		if err != nil {
			return err
		}
		if row.Status != store.CallRunning {
			return errMovedOn
		}
		a.row = *row
	}
	// Policy allows this call, so only a new version makes every replica look for its repeats.
	if err := c.raisePolicy(ctx, a.row.Workspace); err != nil {
		return err
	}
	return s.openGate(ctx, c, a, gate, s.timing.Lease)
}

// awaitForm returns the values that the form was answered with. It returns nil, which declines the form,
// if the gate ends without them or this replica stops.
func (s *Service) awaitForm(gate *store.Gate) jsontext.Value {
	answered := func(row *store.Call) bool { return row.Status != store.CallPending }
	ctx := s.watchers.released
	for ctx.Err() == nil {
		_, err := s.await(ctx, gate.CallID, answered)
		var ended *store.Gate
		if err == nil {
			ended, err = s.store.Gate(ctx, gate.ID)
		}
		if err == nil {
			c, _ := decode[card](ended.Card)
			return c.Values
		}
		loop.Sleep(ctx, storeAgainAfter)
	}
	return nil
}
