package account

import (
	"context"
	"errors"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// PortalAgent is the supervised agent of people's own calls and runs on a server that names none.
const PortalAgent = "holdpoint-portal"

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
	agent, err := s.internalAgent(ctx, w, by, user, server, agentName)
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
			return journalKey(ctx, q, by, "create", &Key{ID: row.ID, User: by.Email, Agent: agent.Doc.Name})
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

// internalAgent is agentFor, except that a server which names no agent gets PortalAgent, added on first use.
func (s *Service) internalAgent(ctx context.Context, w *snapshot.Workspace, by *identity.Person, user *snapshot.User, server, asked string) (*snapshot.Agent, error) {
	found, err := serverFor(w, user, server)
	if err != nil {
		return nil, err
	}
	if found.Doc.Agent != "" || asked != "" && asked != PortalAgent {
		return agentFor(w, by, user, []string{server}, asked)
	}
	if w.Agents[PortalAgent] == nil {
		agent := &config.Agent{Name: PortalAgent, Level: policy.LevelSupervised}
		_, err := manage.New(s.store, s.snapshots, config.Senders{}).Save(ctx, onBehalf(w.Name, "Holdpoint", by.Channel), agent, manage.Absent)
		if err != nil && fault.KindOf(err) != fault.Conflict {
			return nil, err
		}
	}
	if w = s.snapshots.Workspace(w.Name); w == nil || w.Agents[PortalAgent] == nil {
		return nil, invalid("There is no agent named %q.", PortalAgent)
	}
	return w.Agents[PortalAgent], nil
}

// onBehalf is the author of a change that no user makes. The journal shows name in the place of an address.
func onBehalf(workspace, name string, channel policy.Channel) *identity.Person {
	return &identity.Person{Workspace: workspace, Email: name, Role: policy.RoleOwner, Channel: channel, Scopes: []identity.Scope{identity.Manage}}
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
