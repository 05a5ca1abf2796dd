package manage

import (
	"cmp"
	"context"
	"strings"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Tenant is a workspace, as a list shows it.
type Tenant struct {
	Name string `json:"name"`
}

// RunsDeployment reports whether the person may create and list workspaces: the holder of the data directory,
// or an owner of the default workspace.
func RunsDeployment(by *identity.Person) bool {
	return by.Channel == policy.ChannelDataDir || by.Workspace == store.DefaultWorkspace && by.Role == policy.RoleOwner
}

// Workspaces lists every workspace for those who run the deployment, and their own for anybody else.
func (s *Service) Workspaces(ctx context.Context, by *identity.Person) ([]*Tenant, error) {
	_, by, err := s.current(ctx, by, identity.Read)
	if err != nil {
		return nil, err
	}
	var all []*Tenant
	for _, w := range s.snapshots.Workspaces() {
		if RunsDeployment(by) || w.Name == by.Workspace {
			all = append(all, &Tenant{Name: w.Name})
		}
	}
	return all, nil
}

// CreateWorkspace adds a workspace. A person who creates one is its owner, and signs in to it with the password
// that they have now. The holder of the data directory names the owner, or leaves that to a first apply.
func (s *Service) CreateWorkspace(ctx context.Context, by *identity.Person, name, owner string) error {
	_, by, err := s.current(ctx, by, identity.Manage)
	if err != nil {
		return err
	}
	if !RunsDeployment(by) {
		return fault.New(fault.Forbidden, "owner_required", "Only an owner of the default workspace may create a workspace.")
	}
	if message := config.CheckName(name); message != "" {
		return config.Invalid([]fault.Detail{{Field: "name", Message: message}})
	}
	if by.UserID != "" {
		if owner = cmp.Or(strings.ToLower(owner), by.Email); owner != by.Email {
			return config.Invalid([]fault.Detail{{Field: "owner", Message: "must be you; add other owners inside the new workspace"}})
		}
	}
	err = s.store.Tx(ctx, func(q *store.Queries) error { return createWorkspace(ctx, q, by, name, owner) })
	if store.IsDuplicate(err) {
		return fault.New(fault.Conflict, "already_exists", "The workspace %s already exists.", name)
	}
	if err != nil {
		return err
	}
	return s.snapshots.Refresh(ctx)
}

func createWorkspace(ctx context.Context, q *store.Queries, by *identity.Person, name, owner string) error {
	if err := q.CreateWorkspace(ctx, name); err != nil {
		return err
	}
	if err := q.Journal(ctx, journal.Change(by, string(Create), string(config.KindWorkspace), name)); err != nil || owner == "" {
		return err
	}
	founder := *by
	founder.Workspace = name
	user, err := PutUser(ctx, q, &founder, &config.User{Email: owner, Role: policy.RoleOwner})
	if err != nil {
		return err
	}
	passwords, err := q.Passwords(ctx, []string{by.UserID})
	if err != nil || len(passwords) == 0 {
		return err
	}
	return q.SetPassword(ctx, &store.Password{UserID: user.ID, Hash: passwords[0].Hash})
}
