package store

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/secret"
)

// PersonalToken is what a person's own script holds, without its secret.
type PersonalToken struct {
	ID         string
	Workspace  string
	UserID     string
	Name       string
	SecretHash []byte
	Scopes     []identity.Scope
	CreatedAt  time.Time
	ExpiresAt  *time.Time
	LastUsedAt *time.Time
	RevokedAt  *time.Time
}

// InsertPersonalToken stores a new token and fills in when it was made.
func (q *Queries) InsertPersonalToken(ctx context.Context, t *PersonalToken) (err error) {
	t.CreatedAt, err = scalar[time.Time](ctx, q, `INSERT INTO personal_tokens (id, workspace, user_id, name, secret_hash, scopes, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING created_at`, t.ID, t.Workspace, t.UserID, t.Name, t.SecretHash, t.Scopes, t.ExpiresAt)
	return err
}

// UsePersonalToken returns a token that is neither revoked nor expired, and notes its use to the minute.
func (q *Queries) UsePersonalToken(ctx context.Context, hash secret.Hash) (*PersonalToken, error) {
	return one[PersonalToken](ctx, q, `WITH live AS (
			SELECT * FROM personal_tokens WHERE secret_hash = $1 AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())
		), noted AS (
			UPDATE personal_tokens t SET last_used_at = now() FROM live
			WHERE t.id = live.id AND (t.last_used_at IS NULL OR t.last_used_at < now() - interval '1 minute')
		) SELECT * FROM live`, hash[:])
}

// PersonalToken returns one of the workspace's tokens, live or not.
func (q *Queries) PersonalToken(ctx context.Context, workspace, id string) (*PersonalToken, error) {
	return one[PersonalToken](ctx, q, `SELECT * FROM personal_tokens WHERE workspace = $1 AND id = $2`, workspace, storable(id))
}

// PersonalTokens returns up to limit tokens older than the token before, newest first. An empty userID selects everybody's.
func (q *Queries) PersonalTokens(ctx context.Context, workspace, userID, before string, limit int) ([]*PersonalToken, error) {
	var w where
	w.add("workspace = ?", workspace)
	w.given("user_id = ?", userID)
	w.given("id < ?", before)
	page, args := w.newest("id", limit)
	return all[PersonalToken](ctx, q, `SELECT * FROM personal_tokens`+page, args...)
}

// RevokePersonalToken ends a token, and reports whether it was still standing.
func (q *Queries) RevokePersonalToken(ctx context.Context, id string) (bool, error) {
	return q.changed(ctx, `UPDATE personal_tokens SET revoked_at = now() WHERE id = $1 AND revoked_at IS NULL`, id)
}
