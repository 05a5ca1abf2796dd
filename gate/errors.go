package gate

import (
	"errors"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/store"
)

// The faults that callers and approvers can meet.
var (
	ErrCallNotFound = fault.New(fault.NotFound, "call_not_found", "This key has no such call.")
	ErrGateNotFound = fault.New(fault.NotFound, "gate_not_found", "There is no such gate.")
	ErrNotPending   = fault.New(fault.Conflict, "not_pending", "The call is no longer waiting, so it cannot be withdrawn.")
	ErrGateEnded    = fault.New(fault.Conflict, "gate_ended", "This gate has already been decided, withdrawn or has lapsed.")
	ErrAlreadyVoted = fault.New(fault.Conflict, "already_approved", "You have already approved this. It now needs someone else.")
	ErrOldRevision  = fault.New(fault.Conflict, "stale_revision", "The call was edited after you read it. Read it again before you decide.")
	ErrKeyReused    = fault.New(fault.Invalid, "idempotency_key_reused", "This Idempotency-Key names a call with another server, tool, thread or arguments.")
	ErrCannotDecide = fault.New(fault.Forbidden, "cannot_decide", "Deciding takes a browser session or a personal token with the decide scope.")
	ErrNotYours     = fault.New(fault.Forbidden, "not_approver", "This gate is neither yours to decide nor about a call of yours.")

	errUnsure = fault.New(fault.Unavailable, "database_unavailable",
		"Holdpoint lost its database while storing this call. The tool was not called. Send the same request again to learn where it stands.")
	errBusy = fault.New(fault.Unavailable, "policy_changing", "Policy kept changing while this call was admitted. The tool was not called; try again.")
)

var (
	errUnreadable = errors.New("a stored call or gate is not the JSON that was expected")

	// errMovedOn means that somebody else changed a call first.
	errMovedOn = errors.New("the call has moved on")
)

// orNotFound names the thing that is missing when err says that a row is.
func orNotFound(err, missing error) error {
	if errors.Is(err, store.ErrNotFound) {
		return missing
	}
	return err
}
