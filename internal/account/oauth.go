package account

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// AccessTokenLifetime is how long an OAuth access token works.
const AccessTokenLifetime = time.Hour

const (
	codeLifetime    = 5 * time.Minute
	consentLifetime = 90 * 24 * time.Hour

	// raceWindow is how soon after its use a refresh token may come again from the client's own second process.
	// It is refused either way, but only a later one is taken for theft.
	raceWindow = 10 * time.Second

	// channelOAuth is the channel of what an MCP client does at the token endpoint, on its user's consent.
	channelOAuth policy.Channel = "oauth"
)

// ErrBadGrant is the one answer to a code or refresh token that does not work.
var ErrBadGrant = fault.New(fault.Unauthenticated, "invalid_grant", "The code or refresh token is unknown, used, expired or revoked.")

// OAuthTokens is what an MCP client gets for a code or a refresh token.
type OAuthTokens struct {
	Access, Refresh string
}

// OAuthAgent returns the agent that the person's OAuth tokens for a server would get, or why they can have none.
func (s *Service) OAuthAgent(by *identity.Person, server string) (*snapshot.Agent, error) {
	w, user, err := s.subject(by, "")
	if err != nil {
		return nil, err
	}
	if found := w.Servers[server]; found != nil && found.Doc.Agent == "" {
		return nil, fault.New(fault.Conflict, "server_has_no_agent",
			"The server %s names no agent for the clients that sign in to it. An admin can set one in the server's settings.", server)
	}
	return agentFor(w, by, user, []string{server}, "")
}

// Consent returns an authorization code. Of the consent it reads the server, client, redirect address and challenge.
func (s *Service) Consent(ctx context.Context, by *identity.Person, consent store.OAuthCode) (string, error) {
	if by.Channel != policy.ChannelPortal {
		return "", fault.New(fault.Forbidden, "session_required", "Consent takes a signed-in browser.")
	}
	if _, err := s.OAuthAgent(by, consent.Server); err != nil {
		return "", err
	}
	code := secret.NewToken(codePrefix)
	consent.Workspace, consent.UserID, consent.ExpiresAt = by.Workspace, by.UserID, time.Now().Add(codeLifetime)
	return code, s.store.InsertOAuthCode(ctx, secret.HashOf(code), &consent)
}

// ExchangeCode makes a key named for the client and returns its first tokens, if check accepts the consent.
// A second exchange revokes that key, because somebody else has seen the code and its verifier.
func (s *Service) ExchangeCode(ctx context.Context, code, clientName string, check func(*store.OAuthCode) error) (tokens *OAuthTokens, err error) {
	hash := secret.HashOf(code)
	consent, err := s.store.OAuthCode(ctx, hash)
	if err != nil {
		return nil, orMissing(err, ErrBadGrant)
	}
	if err := check(consent); err != nil {
		return nil, err
	}
	if first, err := s.store.UseOAuthCode(ctx, hash); err != nil {
		return nil, err
	} else if !first {
		return nil, errors.Join(ErrBadGrant, s.revokeConsent(ctx, consent.Workspace, consent.KeyID))
	}
	by, err := s.holder(ctx, consent.Workspace, consent.UserID, channelOAuth, []identity.Scope{identity.Manage})
	if err != nil {
		return nil, err
	}
	key, err := s.createKey(ctx, by, NewKey{
		Name: clientName, Reach: Reach{Servers: []string{consent.Server}}, ExpiresAt: new(time.Now().Add(consentLifetime)),
	}, store.KeyOAuth, nil)
	if err != nil {
		return nil, err
	}
	err = s.store.Tx(ctx, func(q *store.Queries) error {
		if err := q.SetOAuthCodeKey(ctx, hash, key.ID); err != nil {
			return err
		}
		tokens, err = issueTokens(ctx, q, store.OAuthToken{Workspace: by.Workspace, KeyID: key.ID, ClientID: consent.ClientID, ExpiresAt: *key.ExpiresAt})
		return err
	})
	return tokens, err
}

// Refresh exchanges a refresh token, once, for new tokens of the same key. A server that is named must be the key's.
func (s *Service) Refresh(ctx context.Context, refreshToken, clientID, server string) (tokens *OAuthTokens, err error) {
	hash := secret.HashOf(refreshToken)
	token, err := s.store.OAuthToken(ctx, hash)
	if err != nil {
		return nil, orMissing(err, ErrBadGrant)
	}
	if !strings.HasPrefix(refreshToken, refreshPrefix) || token.ClientID != clientID {
		return nil, ErrBadGrant
	}
	if token.UsedAt != nil && time.Since(*token.UsedAt) > raceWindow {
		return nil, errors.Join(ErrBadGrant, s.revokeConsent(ctx, token.Workspace, token.KeyID))
	}
	if caller, err := s.callerByID(ctx, token.Workspace, token.KeyID); err != nil || server != "" && caller.Server(server) == nil {
		return nil, ErrBadGrant
	}
	err = s.store.Tx(ctx, func(q *store.Queries) error {
		if first, err := q.UseOAuthToken(ctx, hash); err != nil {
			return err
		} else if !first {
			return ErrBadGrant
		}
		tokens, err = issueTokens(ctx, q, *token)
		return err
	})
	return tokens, err
}

// issueTokens stores a refresh token like the one given, and an access token beside it.
func issueTokens(ctx context.Context, q *store.Queries, like store.OAuthToken) (*OAuthTokens, error) {
	tokens := &OAuthTokens{Access: secret.NewToken(OAuthPrefix), Refresh: secret.NewToken(refreshPrefix)}
	if err := q.InsertOAuthToken(ctx, secret.HashOf(tokens.Refresh), &like); err != nil {
		return nil, err
	}
	like.ExpiresAt = time.Now().Add(AccessTokenLifetime)
	return tokens, q.InsertOAuthToken(ctx, secret.HashOf(tokens.Access), &like)
}

// RevokeOAuth ends the consent behind one of the client's tokens. Any other token is passed over in silence.
func (s *Service) RevokeOAuth(ctx context.Context, token, clientID string) error {
	row, err := s.store.OAuthToken(ctx, secret.HashOf(token))
	if err != nil || row.ClientID != clientID {
		return orMissing(err, nil)
	}
	return s.revokeConsent(ctx, row.Workspace, row.KeyID)
}

func (s *Service) revokeConsent(ctx context.Context, workspace, keyID string) error {
	if err := s.snapshots.Refresh(ctx); err != nil {
		return err
	}
	caller := s.snapshots.CallerByID(workspace, keyID)
	if caller == nil {
		return nil
	}
	if err := s.RevokeKey(ctx, caller.User.Person(channelOAuth, identity.Manage), keyID); fault.KindOf(err) != fault.Conflict {
		return err
	}
	return nil
}

// ByOAuth returns the caller behind an access token. Only the token's first use on a replica reads the database.
func (s *Service) ByOAuth(ctx context.Context, accessToken string) (*snapshot.Caller, error) {
	hash := secret.HashOf(accessToken)
	token := s.access.get(hash)
	if token == nil {
		var err error
		if token, err = s.store.OAuthToken(ctx, hash); err != nil {
			return nil, orMissing(err, ErrUnauthenticated)
		}
		s.access.put(hash, token)
	}
	if !strings.HasPrefix(accessToken, OAuthPrefix) || time.Now().After(token.ExpiresAt) {
		return nil, ErrUnauthenticated
	}
	return s.callerByID(ctx, token.Workspace, token.KeyID)
}

// accessTokens remembers which key each token stands for. That never changes, and the snapshot says whether the key lives.
type accessTokens struct {
	mu     sync.RWMutex
	tokens map[secret.Hash]*store.OAuthToken
}

func (a *accessTokens) get(hash secret.Hash) *store.OAuthToken {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.tokens[hash]
}

func (a *accessTokens) put(hash secret.Hash, token *store.OAuthToken) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.tokens == nil {
		a.tokens = map[secret.Hash]*store.OAuthToken{}
	}
	a.tokens[hash] = token
}

func (a *accessTokens) sweep() {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.tokens, func(_ secret.Hash, token *store.OAuthToken) bool { return time.Now().After(token.ExpiresAt) })
}
