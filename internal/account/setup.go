package account

import (
	"context"
	"strings"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// NeedsSetup reports whether the default workspace has nobody to administer it.
func (s *Service) NeedsSetup() bool {
	w := s.snapshots.Workspace(store.DefaultWorkspace)
	if w == nil {
		return false
	}
	for _, user := range w.Users {
		if user.Policy.Role.IsAdmin() {
			return false
		}
	}
	return true
}

// SetupLink returns a link that sets up the first owner, or nil when the default workspace has an owner or admin.
// The link ends as soon as it has one, however they were added.
func (s *Service) SetupLink(ctx context.Context) (link *Link, err error) {
	if !s.NeedsSetup() {
		return nil, nil
	}
	err = s.store.Tx(ctx, func(q *store.Queries) error {
		link, err = issue(ctx, q, identity.DataDir(store.DefaultWorkspace), &store.Link{Workspace: store.DefaultWorkspace, Purpose: store.LinkSetup}, "")
		return err
	})
	return link, err
}

// SetUp uses up a setup link, creates the first owner and signs them in.
func (s *Service) SetUp(ctx context.Context, linkSecret, email, password string) (*Session, error) {
	if link, err := s.Link(ctx, linkSecret); err != nil {
		return nil, err
	} else if link.Purpose != store.LinkSetup {
		return nil, ErrLinkEnded
	}
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return nil, err
	}
	owner := &identity.Person{
		Workspace: store.DefaultWorkspace, Email: strings.ToLower(strings.TrimSpace(email)),
		Role: policy.RoleOwner, Channel: policy.ChannelPortal, Scopes: allScopes,
	}
	var session *Session
	err = s.snapshots.Change(ctx, owner.Workspace, func(q *store.Queries) error {
		if _, err := q.TakeLink(ctx, secret.HashOf(linkSecret)); err != nil {
			return orMissing(err, ErrLinkEnded)
		}
		if err := q.DeleteSetupLinks(ctx); err != nil {
			return err
		}
		item, err := manage.PutUser(ctx, q, owner, &config.User{Email: owner.Email, Role: owner.Role})
		if err != nil {
			return err
		}
		owner.UserID = item.ID
		if err := putPassword(ctx, q, owner, "set", owner.UserID, owner.Email, hash); err != nil {
			return err
		}
		session, err = insertSession(ctx, q, owner, "setup_link")
		return err
	})
	return session, err
}
