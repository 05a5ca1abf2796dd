package store

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/internal/secret"
)

// Session is a signed-in browser.
type Session struct {
	Workspace string
	UserID    string
	ExpiresAt time.Time
}

// InsertSession stores a session under the hash of its secret.
func (q *Queries) InsertSession(ctx context.Context, hash secret.Hash, s *Session) error {
	return q.exec(ctx, `INSERT INTO sessions (secret_hash, workspace, user_id, expires_at) VALUES ($1, $2, $3, $4)`,
		hash[:], s.Workspace, s.UserID, s.ExpiresAt)
}

// Session returns a session that has not expired.
func (q *Queries) Session(ctx context.Context, hash secret.Hash) (*Session, error) {
	return one[Session](ctx, q, `SELECT workspace, user_id, expires_at FROM sessions WHERE secret_hash = $1 AND expires_at > now()`, hash[:])
}

// DeleteSession ends one session.
func (q *Queries) DeleteSession(ctx context.Context, hash secret.Hash) error {
	return q.exec(ctx, `DELETE FROM sessions WHERE secret_hash = $1`, hash[:])
}

// DeleteSessions ends all of a user's sessions.
func (q *Queries) DeleteSessions(ctx context.Context, userID string) error {
	return q.exec(ctx, `DELETE FROM sessions WHERE user_id = $1`, userID)
}

// BindSubject ties a user to an account at an identity provider the first time, and returns the account that they are tied to.
func (q *Queries) BindSubject(ctx context.Context, userID, issuer, subject string) (string, error) {
	return scalar[string](ctx, q, `INSERT INTO oidc_subjects (user_id, issuer, subject) VALUES ($1, $2, $3)
		ON CONFLICT (user_id, issuer) DO UPDATE SET subject = oidc_subjects.subject RETURNING subject`, userID, issuer, subject)
}

// DeleteExpiredAccess removes the sessions, links, OAuth codes and tokens, and attempt counts that have run out.
func (q *Queries) DeleteExpiredAccess(ctx context.Context) error {
	return q.exec(ctx, `DELETE FROM sessions WHERE expires_at < now();
		DELETE FROM links WHERE expires_at < now();
		DELETE FROM oauth_codes WHERE expires_at < now();
		DELETE FROM oauth_tokens WHERE expires_at < now();
		DELETE FROM attempts WHERE expires_at < now()`)
}
