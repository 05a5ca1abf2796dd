package gate

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// Get returns one of the caller's stored calls, by its id or an approval id. If the call has not ended,
// Get waits up to wait for that, and then returns the call as it stands.
func (s *Service) Get(ctx context.Context, caller *snapshot.Caller, id string, wait time.Duration) (*Call, error) {
	row, err := s.ownCall(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	if wait <= 0 || row.Status.Final() {
		return s.deliver(ctx, row)
	}
	waiting, stop := context.WithTimeout(ctx, min(wait, MaxWait))
	defer stop()
	defer context.AfterFunc(s.watchers.released, stop)()
	for {
		latest, cut := s.await(waiting, row.ID, func(now *store.Call) bool { return now.Status.Final() || s.awaitsCaller(now) })
		if latest != nil {
			row = latest
		}
		if s.policy.CallerByID(row.Workspace, row.KeyID) == nil {
			return nil, snapshot.ErrBadKey
		}
		// Collecting a local call can open its next gate, which is waited for in turn.
		if call, err := s.deliver(ctx, row); err != nil || cut != nil || call.Status.Final() {
			return call, err
		}
	}
}

// awaitAcknowledged waits for a call that is already stored. If the wait fails, the call is still what it was.
func (s *Service) awaitAcknowledged(ctx context.Context, caller *snapshot.Caller, call *Call, wait time.Duration) *Call {
	latest, err := s.Get(ctx, caller, call.ID, wait)
	if err != nil {
		return call
	}
	latest.Repeat = call.Repeat
	return latest
}

// List returns a page of the caller's stored calls, newest first and without their results.
func (s *Service) List(ctx context.Context, caller *snapshot.Caller, status store.CallStatus, threadID, before string, limit int) ([]*Call, error) {
	rows, err := s.store.Calls(ctx, caller.Workspace.Name, store.CallFilter{KeyID: caller.Key.ID, Status: status, ThreadID: threadID}, before, limit)
	calls := make([]*Call, len(rows))
	for i, row := range rows {
		calls[i] = s.present(row)
	}
	return calls, err
}

func (s *Service) ownCall(ctx context.Context, caller *snapshot.Caller, id string) (*store.Call, error) {
	find := s.store.Call
	if strings.HasPrefix(id, "gate_") {
		find = s.store.CallOfGate
	}
	row, err := find(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && row.KeyID != caller.Key.ID {
		return nil, ErrCallNotFound
	}
	return row, err
}

// deliver returns a call with its result, for its caller. Once a final status is delivered, the same
// arguments make a new call. An approved call to a local tool is collected on the way.
func (s *Service) deliver(ctx context.Context, row *store.Call) (*Call, error) {
	row, released, err := s.collect(ctx, row)
	if released != nil || err != nil {
		return released, err
	}
	call := s.present(row)
	if len(row.Edited) > 0 {
		request, err := readRequest(ctx, &s.store.Queries, row.ID)
		if err != nil {
			return nil, err
		}
		call.Edits = request.Edits
	}
	if row.Status == store.CallSucceeded || row.Status == store.CallFailed {
		if call.Result, err = s.store.CallResult(ctx, row.ID); err != nil {
			return nil, err
		}
	}
	if row.Status.Final() && row.Repeatable {
		err = s.store.MarkDelivered(ctx, row.ID)
	}
	return call, err
}
