package gate

import (
	"context"
	"errors"

	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source/local"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// A local tool is run by its caller, so its call is not sent but released: one answer carries the final arguments.
// They are never stored as a result. Only the request whose transaction ends the call has them to give.

// The reasons of calls to local tools.
const (
	ReasonLocalTool       = "local_tool"
	ReasonReleased        = "released"
	ReasonAlreadyReleased = "already_released"
)

// alreadyReleased is what the row of a released call tells everyone who reads it afterwards.
var alreadyReleased = outcome{store.CallSucceeded, ReasonAlreadyReleased, "The arguments were released in an earlier answer. Do not run the tool again.", nil}

// errAwaitsCaller stops whoever finds an approved local call and is not its caller.
var errAwaitsCaller = errors.New("the call waits for its caller to collect it")

func isLocal(src *snapshot.Source) bool {
	if src == nil {
		return false
	}
	_, is := src.Conn.(*local.Spec)
	return is
}

func (a *admission) releases() bool {
	return a.decision.Verdict == policy.Allow && isLocal(a.tool.Source)
}

// refuseUncollectable denies a local call whose caller is a model, a script or a workflow.
// None of them would run the tool, and each would take the release for its result.
func (a *admission) refuseUncollectable() {
	direct := policy.Door(a.row.Door) == policy.DoorREST && a.row.RunID == "" && a.request.Depth == 0
	if !direct && a.decision.Verdict != policy.Deny && isLocal(a.tool.Source) {
		a.refuse(ReasonLocalTool, "Holdpoint does not run this tool. Only the program that runs it can ask for it, with POST /v1/calls.")
	}
}

// releaseNew records a local call that is allowed at once, and releases it.
func (s *Service) releaseNew(ctx context.Context, a *admission) (*Call, error) {
	if !a.mustStore() {
		if !s.recordAllowed(a) {
			return s.unrecorded(a, journal.ErrUnavailable)
		}
		return s.presentReleased(a), nil
	}
	if s.journal.FailingFor() > 0 {
		return s.unrecorded(a, journal.ErrUnavailable)
	}
	a.row.Status, a.row.Reason, a.row.Message = alreadyReleased.status, alreadyReleased.reason, alreadyReleased.message
	err := s.transact(ctx, func(ctx context.Context, c *change) error {
		if err := c.PinPolicy(ctx, a.row.Workspace, a.caller.Workspace.Version); err != nil {
			return err
		}
		if err := a.save(ctx, c, 0); err != nil {
			return err
		}
		return c.Append(ctx, s.decisionRecord(a))
	})
	if err != nil {
		return s.unstored(ctx, a, err)
	}
	return s.presentReleased(a), nil
}

// awaitsCaller reports whether a call is approved, and goes no further until its caller reads it.
func (s *Service) awaitsCaller(row *store.Call) bool {
	if row.Status != store.CallApproved {
		return false
	}
	workspace := s.policy.Workspace(row.Workspace)
	return workspace != nil && isLocal(workspace.Sources[row.Source])
}

// collect admits an approved local call again for its caller. It returns the call's row as it then stands,
// and the released call if this request is the one that released it.
func (s *Service) collect(ctx context.Context, row *store.Call) (*store.Call, *Call, error) {
	for range maxAdmissions {
		if !s.awaitsCaller(row) {
			return row, nil, nil
		}
		a := &admission{row: *row, isStored: true}
		err := s.readmit(ctx, a, true)
		switch {
		case err == nil && a.row.Reason == ReasonAlreadyReleased:
			return &a.row, s.presentReleased(a), nil
		case errors.Is(err, store.ErrPolicyMoved):
			err = s.policy.Refresh(ctx)
		case errors.Is(err, errMovedOn):
			err = nil
		}
		if err == nil {
			row, err = s.store.Call(ctx, row.ID)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, errBusy
}

// release ends a locked, approved call. Only whoever commits this may hand out its arguments.
func (s *Service) release(ctx context.Context, c *change, a *admission) error {
	if err := c.Append(ctx, s.decisionRecord(a)); err != nil {
		return err
	}
	a.row.Repeatable = false
	return c.endCall(ctx, &a.row, alreadyReleased, a.outcomeEvent(outcome{status: store.CallSucceeded, reason: ReasonReleased}))
}

func (s *Service) presentReleased(a *admission) *Call {
	call := s.present(&a.row)
	call.Status, call.Reason, call.Message = store.CallSucceeded, string(a.decision.Reason), ""
	call.Edits, call.Released = a.request.Edits, orEmpty(a.decision.Arguments)
	return call
}
