package account

import (
	"context"

	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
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
