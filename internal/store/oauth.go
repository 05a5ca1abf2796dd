package store

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/internal/secret"
)

// OAuthCode is a person's consent to one MCP client on one server. KeyID is set once it has been exchanged.
type OAuthCode struct {
	Workspace   string
	UserID      string
	Server      string
	ClientID    string
	RedirectURI string
	Challenge   string
	KeyID       string
	ExpiresAt   time.Time
}

// InsertOAuthCode stores a code under the hash of its secret.
func (q *Queries) InsertOAuthCode(ctx context.Context, hash secret.Hash, c *OAuthCode) error {
	return q.exec(ctx, `INSERT INTO oauth_codes (secret_hash, workspace, user_id, server, client_id, redirect_uri, challenge, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, hash[:], c.Workspace, c.UserID, c.Server, c.ClientID, c.RedirectURI, c.Challenge, c.ExpiresAt)
}

// OAuthCode returns a code that has not expired, used or not.
func (q *Queries) OAuthCode(ctx context.Context, hash secret.Hash) (*OAuthCode, error) {
	return one[OAuthCode](ctx, q, `SELECT workspace, user_id, server, client_id, redirect_uri, challenge, coalesce(key_id, '') AS key_id, expires_at
		FROM oauth_codes WHERE secret_hash = $1 AND expires_at > now()`, hash[:])
}

// UseOAuthCode reports whether this is the code's first use.
func (q *Queries) UseOAuthCode(ctx context.Context, hash secret.Hash) (bool, error) {
	return q.changed(ctx, `UPDATE oauth_codes SET used = true WHERE secret_hash = $1 AND NOT used`, hash[:])
}

// SetOAuthCodeKey records the key that a code was exchanged for.
func (q *Queries) SetOAuthCodeKey(ctx context.Context, hash secret.Hash, keyID string) error {
	return q.exec(ctx, `UPDATE oauth_codes SET key_id = $2 WHERE secret_hash = $1`, hash[:], keyID)
}

// OAuthToken is an access or refresh token. Which of the two is in the prefix of its secret.
type OAuthToken struct {
	Workspace string
	KeyID     string
	ClientID  string
	ExpiresAt time.Time
	UsedAt    *time.Time
}

// InsertOAuthToken stores a token under the hash of its secret.
func (q *Queries) InsertOAuthToken(ctx context.Context, hash secret.Hash, t *OAuthToken) error {
	return q.exec(ctx, `INSERT INTO oauth_tokens (secret_hash, workspace, key_id, client_id, expires_at) VALUES ($1, $2, $3, $4, $5)`,
		hash[:], t.Workspace, t.KeyID, t.ClientID, t.ExpiresAt)
}

// OAuthToken returns a token that has not expired, used or not.
func (q *Queries) OAuthToken(ctx context.Context, hash secret.Hash) (*OAuthToken, error) {
	return one[OAuthToken](ctx, q, `SELECT workspace, key_id, client_id, expires_at, used_at
		FROM oauth_tokens WHERE secret_hash = $1 AND expires_at > now()`, hash[:])
}

// UseOAuthToken reports whether this is the refresh token's first use.
func (q *Queries) UseOAuthToken(ctx context.Context, hash secret.Hash) (bool, error) {
	return q.changed(ctx, `UPDATE oauth_tokens SET used_at = now() WHERE secret_hash = $1 AND used_at IS NULL`, hash[:])
}
