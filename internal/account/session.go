package account

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// SessionLifetime is how long a browser stays signed in.
const SessionLifetime = 7 * 24 * time.Hour

// Session is a browser session that has just been opened.
type Session struct {
	Secret    string
	Person    *identity.Person
	ExpiresAt time.Time
}

var allScopes = []identity.Scope{identity.Read, identity.Manage, identity.Decide}

func browser(user *snapshot.User) *identity.Person {
	return user.Person(policy.ChannelPortal, allScopes...)
}

// SignIn opens a session. Without a workspace it takes the first in which the address has a password.
func (s *Service) SignIn(ctx context.Context, workspace, email string, proof Proof) (*Session, error) {
	email = strings.ToLower(strings.TrimSpace(email))
	candidates := s.usersWith(workspace, email)
	user, password, err := s.verify(ctx, email, candidates, proof)
	if errors.Is(err, ErrWrongPassword) {
		s.reportFailure(ErrWrongPassword, cmp.Or(user, cmp.Or(candidates...)), proof.Address)
	}
	if err != nil {
		return nil, err
	}
	session, err := s.openSession(ctx, browser(user), "password", func(q *store.Queries) error { return q.PinPassword(ctx, password) })
	if errors.Is(err, store.ErrNotFound) {
		return nil, ErrWrongPassword
	}
	return session, err
}

// usersWith returns the user with the address in the workspace. Without one it returns such a user
// from every workspace, the default's first and the rest by name.
func (s *Service) usersWith(workspace, email string) (users []*snapshot.User) {
	for _, w := range s.workspaces() {
		if user := w.Users[email]; user != nil && (workspace == "" || workspace == w.Name) {
			users = append(users, user)
		}
	}
	return users
}

func (s *Service) workspaces() []*snapshot.Workspace {
	order := func(w *snapshot.Workspace) string {
		if w.Name == store.DefaultWorkspace {
			return ""
		}
		return w.Name
	}
	return slices.SortedFunc(slices.Values(s.snapshots.Workspaces()), func(a, b *snapshot.Workspace) int {
		return strings.Compare(order(a), order(b))
	})
}

// openSession runs first and signs the person in, in one transaction.
func (s *Service) openSession(ctx context.Context, person *identity.Person, method string, first func(*store.Queries) error) (session *Session, err error) {
	err = s.store.Tx(ctx, func(q *store.Queries) error {
		if err := first(q); err != nil {
			return err
		}
		session, err = insertSession(ctx, q, person, method)
		return err
	})
	return session, err
}

func insertSession(ctx context.Context, q *store.Queries, person *identity.Person, method string) (*Session, error) {
	session := &Session{Secret: secret.NewToken(sessionPrefix), Person: person, ExpiresAt: time.Now().Add(SessionLifetime)}
	row := &store.Session{Workspace: person.Workspace, UserID: person.UserID, ExpiresAt: session.ExpiresAt}
	if err := q.InsertSession(ctx, secret.HashOf(session.Secret), row); err != nil {
		return nil, err
	}
	return session, q.Journal(ctx, journal.Change(person, "sign_in", "session", method))
}

// BySession returns the person whose browser holds the secret, with their current role and groups.
func (s *Service) BySession(ctx context.Context, sessionSecret string) (*identity.Person, error) {
	session, err := s.store.Session(ctx, secret.HashOf(sessionSecret))
	if err != nil {
		return nil, orMissing(err, ErrUnauthenticated)
	}
	return s.holder(ctx, session.Workspace, session.UserID, policy.ChannelPortal, allScopes)
}

// holder returns the person behind a stored credential, even one whom another replica has only just added.
func (s *Service) holder(ctx context.Context, workspace, userID string, channel policy.Channel, scopes []identity.Scope) (*identity.Person, error) {
	user := s.user(workspace, userID)
	if user == nil && s.snapshots.Refresh(ctx) == nil {
		user = s.user(workspace, userID)
	}
	if user == nil {
		return nil, ErrUnauthenticated
	}
	return user.Person(channel, scopes...), nil
}

// SignOut ends the session, if it is open.
func (s *Service) SignOut(ctx context.Context, sessionSecret string) error {
	person, err := s.BySession(ctx, sessionSecret)
	if errors.Is(err, ErrUnauthenticated) {
		return nil
	} else if err != nil {
		return err
	}
	return s.store.Tx(ctx, func(q *store.Queries) error {
		if err := q.DeleteSession(ctx, secret.HashOf(sessionSecret)); err != nil {
			return err
		}
		return q.Journal(ctx, journal.Change(person, "sign_out", "session", ""))
	})
}

// orMissing puts a fault in the place of the store's ErrNotFound.
func orMissing(err, missing error) error {
	if errors.Is(err, store.ErrNotFound) {
		return missing
	}
	return err
}
