package gate

import (
	"bytes"
	"context"
	"errors"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// Advance takes the call of an approved gate as far as it goes: to its end, to another gate, or to where
// the caller of a local tool collects it. It is safe to call at any time and any number of times,
// because it believes only the rows and sends only after a claim.
func (s *Service) Advance(ctx context.Context, gateID string) (*holdpointv1.GateState, error) {
	for range maxAdmissions {
		row, err := s.store.CallOfGate(ctx, gateID)
		switch {
		case err != nil:
			return nil, orNotFound(err, ErrGateNotFound)
		case row.GateID != gateID || row.Status == store.CallPending || row.Status.Final() || s.awaitsCaller(row):
			return s.State(ctx, gateID)
		case row.Status == store.CallRunning:
			// Somebody else sent it. They record how it ends, or their lease runs out.
			_, err = s.await(ctx, row.ID, func(row *store.Call) bool { return row.Status != store.CallRunning })
		default:
			if err = s.readmit(ctx, &admission{row: *row, isStored: true}, false); errors.Is(err, store.ErrPolicyMoved) {
				err = s.policy.Refresh(ctx)
			}
		}
		if err != nil && !errors.Is(err, errMovedOn) && !errors.Is(err, errAwaitsCaller) {
			return nil, err
		}
	}
	return nil, errBusy
}

// readmit admits an approved call again, from its stored arguments, as its requester, on current policy.
// collecting says that the caller is there to take the arguments of a local tool.
func (s *Service) readmit(ctx context.Context, a *admission, collecting bool) error {
	row := &a.row
	workspace := s.policy.Workspace(row.Workspace)
	if workspace == nil {
		return store.ErrPolicyMoved
	}
	a.caller = s.policy.CallerByID(row.Workspace, row.KeyID)
	switch {
	case a.caller != nil:
		workspace = a.caller.Workspace
		if err := s.decideAgain(ctx, a); err != nil {
			return err
		}
	case workspace.UsersByID[row.UserID] == nil:
		a.refuse(ReasonUserRemoved, "The user that this call was made for has been removed.")
	default:
		a.refuse(ReasonKeyRevoked, "The key that made this call has been revoked or has expired.")
	}

	if a.releases() && !collecting {
		return errAwaitsCaller
	}
	// A reader that has gone away must not use up the one release.
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, end := s.resumeTrace(ctx, a, id.Time(row.GateID))
	defer func() { end(a.row.Status) }()
	return s.actOn(ctx, a, workspace.Version)
}

// actOn opens the next gate, claims and sends the call, releases it, or ends it, provided that policy is still at version.
func (s *Service) actOn(ctx context.Context, a *admission, version int64) (err error) {
	row := &a.row
	var next *store.Gate
	switch a.decision.Verdict {
	case policy.Held:
		if next, err = a.newGate(&s.store.Queries); err != nil {
			return err
		}
	case policy.Allow:
		leave, err := s.limiter.enter(a)
		if err != nil {
			return err
		}
		defer leave()
	}
	err = s.transact(ctx, func(ctx context.Context, c *change) error {
		locked, err := c.LockCall(ctx, row.ID)
		if err != nil {
			return err
		}
		if locked.Status != store.CallApproved || locked.GateID != row.GateID {
			return errMovedOn
		}
		if err := c.PinPolicy(ctx, row.Workspace, version); err != nil {
			return err
		}
		switch {
		case locked.Overdue:
			a.refuse(ReasonUnclaimed, unclaimed.message)
		case next != nil:
			return s.openGate(ctx, c, a, next, 0)
		case a.releases():
			return s.release(ctx, c, a)
		case a.decision.Verdict == policy.Allow:
			return s.claim(ctx, c, a)
		}
		if err := c.Append(ctx, s.decisionRecord(a)); err != nil {
			return err
		}
		end := outcome{status: store.CallNotRun, reason: string(a.decision.Reason), message: a.decision.Message}
		return c.endCall(ctx, &a.row, end, a.outcomeEvent(end))
	})
	if err == nil && a.row.Status == store.CallRunning {
		s.sendClaimed(ctx, a)
	}
	return err
}

// decideAgain fills in the admission's decision, skipping only the holds that were approved on this revision.
func (s *Service) decideAgain(ctx context.Context, a *admission) error {
	if !a.findTool() {
		a.refuse(ReasonToolNotFound, "The server no longer serves this tool.")
		return nil
	}
	data, gates, err := s.store.RequestAndGates(ctx, a.row.ID)
	if err != nil {
		return err
	}
	request, err := decode[stored](data)
	if err != nil {
		return err
	}
	a.request, a.input.Arguments = *request, request.Arguments
	var approved [][]byte
	for _, gate := range gates {
		if gate.Kind == store.GateApproval && gate.Status == store.GateApproved && gate.Revision == a.row.Revision {
			c, err := decode[card](gate.Card)
			if err != nil {
				return err
			}
			a.facts.Answered, a.facts.Approved = append(a.facts.Answered, c.Pause.Fingerprint), true
			approved = append(approved, gate.Digest)
		}
	}
	for _, rate := range a.row.Counted {
		a.facts.Rates = with(a.facts.Rates, rate, true)
	}

	a.decision = policy.Evaluate(a.input, a.facts)
	if err := s.complete(ctx, a); fault.KindOf(err) != 0 {
		a.refuse(ReasonSourceUnavailable, err.Error())
	} else if err != nil {
		return err
	}
	if a.decision.Verdict == policy.Deny {
		return nil
	}
	now, err := digest(&s.store.Queries, a.binding(&s.store.Queries), a.decision.Arguments)
	for _, then := range approved {
		if !bytes.Equal(then, now) {
			a.refuse(ReasonChanged, "After this call was put up for approval, its arguments changed, or what it goes to: the address, credential, script or workflow version. Ask again.")
		}
	}
	return err
}

func readRequest(ctx context.Context, q *store.Queries, callID string) (*stored, error) {
	data, err := q.CallRequest(ctx, callID)
	if err != nil {
		return nil, err
	}
	return decode[stored](data)
}
