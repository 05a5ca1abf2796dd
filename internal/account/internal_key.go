package account

import (
	"context"
	"errors"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// InternalCaller returns the caller with which a person's own Playground calls and workflow runs reach a server.
// The agent is chosen as for a key, and may be empty. The key behind it has no secret, and is made on first use.
func (s *Service) InternalCaller(ctx context.Context, by *identity.Person, server, agentName string) (*snapshot.Caller, error) {
	if by.UserID == "" {
		return nil, fault.New(fault.Forbidden, "user_required", "The data directory cannot call tools. Use a key, or a user's credential.")
	}
	w, user, err := s.subject(by, "")
	if err != nil {
		return nil, err
	}
	agent, err := agentFor(w, by, user, []string{server}, agentName)
	if err != nil {
		return nil, err
	}
	row, err := s.store.InternalKey(ctx, user.ID, agent.ID)
	if errors.Is(err, store.ErrNotFound) {
		row = &store.Key{ID: id.New("key"), Workspace: w.Name, UserID: user.ID, AgentID: agent.ID, Kind: store.KeyInternal}
		err = s.snapshots.Change(ctx, w.Name, func(q *store.Queries) error {
			if err := q.InsertKey(ctx, row); err != nil {
				return err
			}
			return journalKey(ctx, q, by, "create", keyOf(w, row))
		})
		if store.IsDuplicate(err) {
			row, err = s.store.InternalKey(ctx, user.ID, agent.ID)
		}
	}
	if err != nil {
		return nil, err
	}
	return s.callerByID(ctx, w.Name, row.ID)
}

// callerByID returns a live key, even one that another replica has only just made.
func (s *Service) callerByID(ctx context.Context, workspace, keyID string) (*snapshot.Caller, error) {
	caller := s.snapshots.CallerByID(workspace, keyID)
	if caller == nil && s.snapshots.Refresh(ctx) == nil {
		caller = s.snapshots.CallerByID(workspace, keyID)
	}
	if caller == nil {
		return nil, snapshot.ErrBadKey
	}
	s.usage.note(keyID)
	return caller, nil
}
