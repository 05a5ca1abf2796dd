package account

import (
	"context"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

var errNoToken = fault.New(fault.NotFound, "token_not_found", "There is no such personal token.")

// Token is a personal token as its owner or an admin sees it.
type Token struct {
	ID     string           `json:"id"`
	Name   string           `json:"name,omitempty"`
	User   string           `json:"user"`
	Scopes []identity.Scope `json:"scopes"`
	Secret string           `json:"secret,omitempty" doc:"Given once, when the token is made."`
	Lifetime
}

// NewToken asks for a personal token.
type NewToken struct {
	Name      string           `json:"name,omitempty"`
	User      string           `json:"user,omitempty" doc:"An email address. The default is whoever asks."`
	Scopes    []identity.Scope `json:"scopes" doc:"Any of read, manage and decide."`
	ExpiresAt *time.Time       `json:"expires_at,omitempty"`
}

// CreateToken makes a personal token. That takes the user's own browser session or their password;
// the data directory needs neither for a token that cannot decide. So no token begets another.
func (s *Service) CreateToken(ctx context.Context, by *identity.Person, req NewToken, proof Proof) (*Token, error) {
	w, user, err := s.subject(by, req.User)
	if err != nil {
		return nil, err
	}
	if err := req.check(); err != nil {
		return nil, err
	}
	switch {
	case proof.Password != "":
		if err := s.confirm(ctx, user, proof); err != nil {
			return nil, err
		}
	case by.Channel == policy.ChannelPortal && by.UserID == user.ID:
	case by.Channel == policy.ChannelDataDir && !slices.Contains(req.Scopes, identity.Decide):
	default:
		return nil, fault.New(fault.Forbidden, "password_required", "This token takes the password or the browser session of %s.", user.Policy.Email)
	}

	plain := secret.NewToken(TokenPrefix)
	hash := secret.HashOf(plain)
	row := &store.PersonalToken{
		ID: id.New("tok"), Workspace: w.Name, UserID: user.ID, Name: req.Name, SecretHash: hash[:], ExpiresAt: req.ExpiresAt,
		Scopes: slices.DeleteFunc(slices.Clone(allScopes), func(scope identity.Scope) bool { return !slices.Contains(req.Scopes, scope) }),
	}
	if err := s.store.Tx(ctx, func(q *store.Queries) error {
		if err := q.InsertPersonalToken(ctx, row); err != nil {
			return err
		}
		return journalToken(ctx, q, by, "create", tokenOf(w, row))
	}); err != nil {
		return nil, err
	}
	token := tokenOf(w, row)
	token.Secret = plain
	return token, nil
}

func (t *NewToken) check() error {
	if len(t.Scopes) == 0 || slices.ContainsFunc(t.Scopes, func(scope identity.Scope) bool { return !slices.Contains(allScopes, scope) }) {
		return invalid("Choose one or more of the scopes read, manage and decide.")
	}
	if err := CheckName("name", t.Name); err != nil {
		return err
	}
	return checkExpiry(t.ExpiresAt)
}

// Tokens lists personal tokens, newest first.
func (s *Service) Tokens(ctx context.Context, by *identity.Person, page Page) ([]*Token, error) {
	w, userID, err := s.listed(by, page.User)
	if err != nil {
		return nil, err
	}
	rows, err := s.store.PersonalTokens(ctx, w.Name, userID, page.Before, page.Limit)
	tokens := make([]*Token, len(rows))
	for i, row := range rows {
		tokens[i] = tokenOf(w, row)
	}
	return tokens, err
}

// RevokeToken ends one of the person's tokens, or anybody's for an admin. Revoking it again changes nothing.
func (s *Service) RevokeToken(ctx context.Context, by *identity.Person, tokenID string) error {
	if err := by.Need(identity.Manage); err != nil {
		return err
	}
	w, err := s.Workspace(by.Workspace)
	if err != nil {
		return err
	}
	return s.store.Tx(ctx, func(q *store.Queries) error {
		row, err := q.PersonalToken(ctx, w.Name, tokenID)
		if err != nil {
			return orMissing(err, errNoToken)
		}
		if row.UserID != by.UserID && !by.Role.IsAdmin() {
			return errNoToken
		}
		if revoked, err := q.RevokePersonalToken(ctx, row.ID); !revoked {
			return err
		}
		return journalToken(ctx, q, by, "revoke", tokenOf(w, row))
	})
}

// ByToken returns the person whose personal token this is.
func (s *Service) ByToken(ctx context.Context, token string) (*identity.Person, error) {
	row, err := s.store.UsePersonalToken(ctx, secret.HashOf(token))
	if err != nil {
		return nil, orMissing(err, ErrUnauthenticated)
	}
	return s.holder(ctx, row.Workspace, row.UserID, policy.ChannelAPI, row.Scopes)
}

func tokenOf(w *snapshot.Workspace, row *store.PersonalToken) *Token {
	return &Token{
		ID: row.ID, Name: row.Name, User: emailOf(w, row.UserID), Scopes: row.Scopes,
		Lifetime: lifetime(row.CreatedAt, row.ExpiresAt, row.LastUsedAt, row.RevokedAt),
	}
}

func journalToken(ctx context.Context, q *store.Queries, by *identity.Person, action string, token *Token) error {
	event := journal.Change(by, action, "token", token.ID)
	event.Message = "A personal token of " + token.User + "."
	for _, scope := range token.Scopes {
		event.Management.Fields = append(event.Management.Fields, string(scope))
	}
	return q.Journal(ctx, event)
}
