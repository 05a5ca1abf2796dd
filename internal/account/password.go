package account

import (
	"context"
	"errors"
	"slices"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// ErrWrongPassword is the one answer to a wrong password, an unknown user and a user who has no password.
var ErrWrongPassword = fault.New(fault.Unauthenticated, "wrong_password", "The email address or the password is wrong.")

// Proof is a password as somebody typed it, and the network address that it came from.
type Proof struct {
	Password string
	Address  string
}

// verify checks the proof against the first of the candidates who has a password. It does the same work
// whether or not there is one. With ErrWrongPassword it still returns that candidate, if any.
func (s *Service) verify(ctx context.Context, email string, candidates []*snapshot.User, proof Proof) (*snapshot.User, *store.Password, error) {
	forgive, err := s.countPasswordAttempt(ctx, email, candidates, proof.Address)
	if err != nil {
		return nil, nil, err
	}
	ids := make([]string, len(candidates))
	for i, candidate := range candidates {
		ids[i] = candidate.ID
	}
	passwords, err := s.store.Passwords(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	var user *snapshot.User
	stored := &store.Password{Hash: noPassword}
	if len(passwords) > 0 {
		stored = slices.MinFunc(passwords, func(a, b *store.Password) int { return slices.Index(ids, a.UserID) - slices.Index(ids, b.UserID) })
		user = candidates[slices.Index(ids, stored.UserID)]
	}
	right, err := passwordMatches(ctx, stored.Hash, proof.Password)
	if err != nil {
		return nil, nil, err
	}
	if !right || user == nil {
		return user, nil, ErrWrongPassword
	}
	forgive()
	return user, stored, nil
}

// confirm checks a user's password for somebody who already holds a credential, so a wrong one is a refusal.
func (s *Service) confirm(ctx context.Context, user *snapshot.User, proof Proof) error {
	_, _, err := s.verify(ctx, user.Policy.Email, []*snapshot.User{user}, proof)
	if errors.Is(err, ErrWrongPassword) {
		return fault.New(fault.Forbidden, ErrWrongPassword.Code, "That is not the current password of %s.", user.Policy.Email)
	}
	return err
}

// SetPassword gives a user a password without the old one, which only the data directory may do.
func (s *Service) SetPassword(ctx context.Context, by *identity.Person, email, password string) error {
	if by.Channel != policy.ChannelDataDir {
		return fault.New(fault.Forbidden, "data_directory_required",
			"Only the data directory sets a password outright. An admin can make a reset link in the portal.")
	}
	_, user, err := s.subject(by, email)
	if err != nil {
		return err
	}
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return err
	}
	return s.store.Tx(ctx, func(q *store.Queries) error { return putPassword(ctx, q, by, "set", user.ID, user.Policy.Email, hash) })
}

// ChangePassword replaces the person's own password, ends their sessions, and returns a new one.
func (s *Service) ChangePassword(ctx context.Context, by *identity.Person, current Proof, password string) (*Session, error) {
	_, user, err := s.subject(by, "")
	if err != nil {
		return nil, err
	}
	if err := s.confirm(ctx, user, current); err != nil {
		return nil, err
	}
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return nil, err
	}
	return s.openSession(ctx, browser(user), "password", func(q *store.Queries) error {
		return putPassword(ctx, q, by, "change", user.ID, user.Policy.Email, hash)
	})
}

// putPassword stores a hash and ends what the old password, or a link to replace it, had opened.
func putPassword(ctx context.Context, q *store.Queries, by *identity.Person, action, userID, email, hash string) error {
	if _, err := q.DeleteLink(ctx, userID); err != nil {
		return err
	}
	if err := q.SetPassword(ctx, &store.Password{UserID: userID, Hash: hash}); err != nil {
		return err
	}
	if err := q.DeleteSessions(ctx, userID); err != nil {
		return err
	}
	return q.Journal(ctx, journal.Change(by, action, "password", email))
}

// SignInMethods returns how each of the users can sign in, by id.
func (s *Service) SignInMethods(ctx context.Context, userIDs ...string) (map[string]*store.SignInMethods, error) {
	rows, err := s.store.SignInMethods(ctx, userIDs)
	methods := make(map[string]*store.SignInMethods, len(rows))
	for _, row := range rows {
		methods[row.UserID] = row
	}
	return methods, err
}
