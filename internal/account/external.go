package account

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// External is somebody whom the identity provider has vouched for, email address included.
type External struct {
	Issuer, Subject string
	Email, Name     string
	Groups          []string
}

// Mapping says what the identity provider's groups mean in one workspace.
type Mapping struct {
	Workspace string

	// Groups maps the provider's groups to Holdpoint's. Those that it names follow the provider; others are left alone.
	Groups map[string]string

	// AdminGroup, when set, decides who is an admin and who a member. Owners stay owners.
	AdminGroup string
}

// apply returns the user as the provider's groups make them, and whether they are in any group that the mapping names.
func (m Mapping) apply(user config.User, groups []string) (*config.User, bool) {
	var granted, mapped []string
	for theirs, ours := range m.Groups {
		if mapped = append(mapped, strings.ToLower(ours)); slices.Contains(groups, theirs) {
			granted = append(granted, ours)
		}
	}
	slices.Sort(granted)
	user.Groups = slices.DeleteFunc(slices.Clone(user.Groups), func(group string) bool { return slices.Contains(mapped, strings.ToLower(group)) })
	user.Groups = append(user.Groups, slices.Compact(granted)...)

	admin := m.AdminGroup != "" && slices.Contains(groups, m.AdminGroup)
	if m.AdminGroup != "" && user.Role != policy.RoleOwner {
		if user.Role = policy.RoleMember; admin {
			user.Role = policy.RoleAdmin
		}
	}
	return &user, admin || len(granted) > 0
}

// SignInExternal opens a session for a user with that address, in the workspace named or else the first that has one.
// In the mapping's workspace it first brings their groups and role up to date, and adds a newcomer who is in a mapped group.
func (s *Service) SignInExternal(ctx context.Context, workspace string, who External, mapping Mapping) (*Session, error) {
	email := strings.ToLower(who.Email)
	err := store.ErrPolicyMoved
	for errors.Is(err, store.ErrPolicyMoved) {
		if err = s.snapshots.Refresh(ctx); err == nil && (workspace == "" || workspace == mapping.Workspace) {
			err = s.follow(ctx, email, who, mapping)
		}
	}
	if err != nil {
		return nil, err
	}
	users := s.usersWith(cmp.Or(workspace, mapping.Workspace), email)
	if len(users) == 0 {
		users = s.usersWith(workspace, email)
	}
	if len(users) == 0 {
		return nil, fault.New(fault.Forbidden, "not_invited", "%s is not a user here. Ask an admin to add you.", journal.Name(email))
	}
	return s.openSession(ctx, browser(users[0]), "oidc", func(q *store.Queries) error { return bindSubject(ctx, q, users[0].ID, who) })
}

func (s *Service) follow(ctx context.Context, email string, who External, mapping Mapping) error {
	w := s.snapshots.Workspace(mapping.Workspace)
	if w == nil {
		return nil
	}
	// A newcomer's name is only a nicety, so one that is unfit is dropped.
	was := config.User{Email: email, Role: policy.RoleMember}
	if CheckName("name", who.Name) == nil {
		was.Name = who.Name
	}
	existing := w.Users[email]
	if existing != nil {
		was = *existing.Doc
	}
	user, welcome := mapping.apply(was, who.Groups)
	if existing == nil && !welcome || existing != nil && user.Role == was.Role && slices.Equal(user.Groups, was.Groups) {
		return nil
	}
	return s.snapshots.Change(ctx, w.Name, func(q *store.Queries) error {
		// The user was read before the workspace was locked, and an admin's change since must not be overwritten.
		if version, err := q.PolicyVersion(ctx, w.Name); err != nil {
			return err
		} else if version != w.Version+1 {
			return store.ErrPolicyMoved
		}
		item, err := manage.PutUser(ctx, q, onBehalf(w.Name, "identity provider", policy.ChannelPortal), user)
		if err != nil {
			return err
		}
		return bindSubject(ctx, q, item.ID, who)
	})
}

// bindSubject keeps a provider's next holder of an address from becoming the user who had it before.
func bindSubject(ctx context.Context, q *store.Queries, userID string, who External) error {
	subject, err := q.BindSubject(ctx, userID, who.Issuer, who.Subject)
	if err == nil && subject != who.Subject {
		return fault.New(fault.Forbidden, "other_account",
			"This user first signed in with another account at the identity provider. An admin can remove the user and add them again.")
	}
	return err
}
