// Package manage reads and changes a workspace's configuration on behalf of a person.
//
// The portal, the API and apply all come through here, so each change is authorised and validated in one way.
// A change is whole or absent, is journalled with its author in its own transaction, and is in force on this
// replica before its method returns. No method returns a credential.
package manage

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// Service manages configuration. It is safe for concurrent use.
type Service struct {
	// Failing, which may be nil, returns the parts of a thing's target that keep failing. They join its warnings.
	Failing func(ctx context.Context, workspace string, ref config.Ref) []fault.Detail

	store     *store.Store
	snapshots *snapshot.Cache
	senders   config.Senders

	reviews snapshot.Derived[snapshot.Workspace, *review]
}

// New returns the service. It warns of targets that the senders cannot reach.
func New(s *store.Store, snapshots *snapshot.Cache, senders config.Senders) *Service {
	return &Service{store: s, snapshots: snapshots, senders: senders}
}

// Action is what a change does to one thing.
type Action string

// The actions.
const (
	Create   Action = "create"
	Update   Action = "update"
	Delete   Action = "delete"
	Freeze   Action = "freeze"
	Unfreeze Action = "unfreeze"
	Restore  Action = "restore"
)

// Result is what a change did, or would do.
type Result struct {
	Changes  []Change       `json:"changes"`
	Warnings []fault.Detail `json:"warnings"`

	// Conflicts are the changes made elsewhere that a forced apply overwrote, or that would stop an apply.
	Conflicts []fault.Detail `json:"conflicts,omitempty"`
}

// Change is what happens to one thing.
type Change struct {
	config.Ref
	Action Action   `json:"action" enum:"create,update,delete,freeze,unfreeze,restore"`
	Fields []string `json:"fields,omitempty"`

	// Revision is the thing's revision afterwards. It is absent when nothing was written.
	Revision int32 `json:"revision,omitzero"`

	// Before and After are the thing without its credentials. Only a diff has them.
	Before jsontext.Value `json:"before,omitzero"`
	After  jsontext.Value `json:"after,omitzero"`
}

// current returns a workspace with every change that has been committed, and the person as they stand in it.
func (s *Service) current(ctx context.Context, by *identity.Person, scope identity.Scope) (*snapshot.Workspace, *identity.Person, error) {
	if err := by.Need(scope); err != nil {
		return nil, nil, err
	}
	if err := s.snapshots.Refresh(ctx); err != nil {
		return nil, nil, err
	}
	w := s.snapshots.Workspace(by.Workspace)
	if w == nil {
		return nil, nil, fault.New(fault.NotFound, "workspace_not_found", "There is no workspace named %q.", journal.Name(by.Workspace))
	}
	if by.UserID == "" {
		return w, by, nil
	}
	user := w.UsersByID[by.UserID]
	if user == nil {
		return nil, nil, fault.New(fault.Unauthenticated, "unauthenticated", "Your user has been removed.")
	}
	return w, user.Person(by.Channel, by.Scopes...), nil
}

// worldOf returns what the validator knows of a workspace.
func (s *Service) worldOf(w *snapshot.Workspace) *config.World {
	world := w.World()
	world.Senders = s.senders
	return world
}

func notFound(ref config.Ref) error {
	kind := journal.Name(string(ref.Kind))
	return fault.New(fault.NotFound, "not_found", "There is no %s %q.", kind, journal.Name(ref.Name))
}
