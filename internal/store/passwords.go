package store

import (
	"context"
	"time"
)

// Password is the hash of a user's password.
type Password struct {
	UserID string
	Hash   string
}

// Passwords returns the passwords of those of the users who have one.
func (q *Queries) Passwords(ctx context.Context, userIDs []string) ([]*Password, error) {
	return all[Password](ctx, q, `SELECT user_id, hash FROM passwords WHERE user_id = ANY ($1)`, userIDs)
}

// PinPassword keeps a password from changing until the transaction ends, or returns ErrNotFound if it has changed.
func (q *Queries) PinPassword(ctx context.Context, p *Password) error {
	_, err := scalar[bool](ctx, q, `SELECT true FROM passwords WHERE user_id = $1 AND hash = $2 FOR SHARE`, p.UserID, p.Hash)
	return err
}

// SetPassword stores a password in place of any earlier one.
func (q *Queries) SetPassword(ctx context.Context, p *Password) error {
	return q.exec(ctx, `INSERT INTO passwords (user_id, hash) VALUES ($1, $2)
		ON CONFLICT (user_id) DO UPDATE SET hash = excluded.hash, changed_at = now()`, p.UserID, p.Hash)
}

// SignInMethods is how one user can sign in, and when their open link, if any, runs out.
type SignInMethods struct {
	UserID        string
	Password      bool
	OIDC          bool
	LinkExpiresAt *time.Time
}

// SignInMethods returns a row for each of the users.
func (q *Queries) SignInMethods(ctx context.Context, userIDs []string) ([]*SignInMethods, error) {
	return all[SignInMethods](ctx, q, `SELECT u.id AS user_id,
			EXISTS (SELECT FROM passwords WHERE user_id = u.id) AS password,
			EXISTS (SELECT FROM oidc_subjects WHERE user_id = u.id) AS oidc,
			(SELECT expires_at FROM links WHERE user_id = u.id AND expires_at > now()) AS link_expires_at
		FROM unnest($1::text[]) AS u (id)`, userIDs)
}
