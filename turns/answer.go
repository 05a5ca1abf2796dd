package turns

import (
	"context"
	"errors"
	"slices"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

var errNoSuchWait = fault.New(fault.NotFound, "approval_not_found", "No turn of this key has waited for that approval.")

// Asked is a wait that a turn has, or once had.
type Asked struct {
	Turn *Turn
	Call *Call

	// Step is the index of the call's step.
	Step int

	callID   string
	gateID   string
	revision int32
}

// Find returns what the id of a Wait stands for, among the caller's turns.
func (s *Service) Find(ctx context.Context, caller *snapshot.Caller, waitID string) (*Asked, error) {
	gateID, revision, ok := parseWaitID(waitID)
	row, err := s.store.CallOfGate(ctx, gateID)
	if !ok || errors.Is(err, store.ErrNotFound) || err == nil && row.KeyID != caller.Key.ID {
		return nil, errNoSuchWait
	} else if err != nil {
		return nil, err
	}
	t, err := s.Get(ctx, caller, turnOfCall(row.IdempotencyKey))
	if errors.Is(err, ErrNotFound) {
		return nil, errNoSuchWait
	} else if err != nil {
		return nil, err
	}
	for n, step := range t.Steps {
		if i := slices.IndexFunc(step.Calls, func(call *Call) bool { return call.ID == row.IdempotencyKey }); i >= 0 {
			return &Asked{Turn: t, Call: step.Calls[i], Step: n, callID: row.ID, gateID: gateID, revision: revision}, nil
		}
	}
	return nil, errNoSuchWait
}

// Answer passes a person's decision to the gate. If the gate has been decided already, here or elsewhere,
// that decision stands and this one is no error, so a client may send it again.
func (s *Service) Answer(ctx context.Context, approver *identity.Person, door policy.Door, asked *Asked, answer gate.Answer) error {
	answer.Door, answer.Revision = door, asked.revision
	_, err := s.gate.Decide(ctx, approver, asked.gateID, &answer)
	if errors.Is(err, gate.ErrGateEnded) || errors.Is(err, gate.ErrAlreadyVoted) {
		return nil
	}
	return err
}

// Abandon withdraws the call of a wait, if it has not been sent. The turn goes on, and its model is told.
func (s *Service) Abandon(ctx context.Context, caller *snapshot.Caller, asked *Asked) error {
	if _, err := s.gate.Cancel(ctx, caller, asked.gateID); !errors.Is(err, gate.ErrNotPending) {
		return err
	}
	return nil
}
