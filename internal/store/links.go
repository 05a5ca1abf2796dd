package store

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/internal/secret"
)

// LinkPurpose is why a one-time link was made.
type LinkPurpose string

// The purposes.
const (
	LinkSetup      LinkPurpose = "setup"
	LinkInvitation LinkPurpose = "invitation"
	LinkReset      LinkPurpose = "reset"
)

// Link lets its holder choose a password once. A setup link has no user, and only an admin's link has an issuer.
type Link struct {
	Workspace string
	Purpose   LinkPurpose
	UserID    string
	IssuerID  string
	ExpiresAt time.Time
}

const linkColumns = `workspace, purpose, coalesce(user_id, '') AS user_id, coalesce(issuer_id, '') AS issuer_id, expires_at`

// PutLink stores a link in place of the user's earlier one.
func (q *Queries) PutLink(ctx context.Context, hash secret.Hash, l *Link) error {
	return q.exec(ctx, `INSERT INTO links (secret_hash, workspace, purpose, user_id, issuer_id, expires_at)
		VALUES ($1, $2, $3, nullif($4, ''), nullif($5, ''), $6)
		ON CONFLICT (user_id) DO UPDATE SET secret_hash = $1, purpose = $3, issuer_id = excluded.issuer_id, expires_at = $6`,
		hash[:], l.Workspace, l.Purpose, l.UserID, l.IssuerID, l.ExpiresAt)
}

// Link returns a link that has not expired, and leaves it usable.
func (q *Queries) Link(ctx context.Context, hash secret.Hash) (*Link, error) {
	return one[Link](ctx, q, `SELECT `+linkColumns+` FROM links WHERE secret_hash = $1 AND expires_at > now()`, hash[:])
}

// TakeLink uses a link up. Of several who try at once, all but one get ErrNotFound.
func (q *Queries) TakeLink(ctx context.Context, hash secret.Hash) (*Link, error) {
	return one[Link](ctx, q, `DELETE FROM links WHERE secret_hash = $1 AND expires_at > now() RETURNING `+linkColumns, hash[:])
}

// DeleteLink withdraws the user's link, and reports whether there was one.
func (q *Queries) DeleteLink(ctx context.Context, userID string) (bool, error) {
	return q.changed(ctx, `DELETE FROM links WHERE user_id = $1`, userID)
}

// DeleteSetupLinks withdraws every setup link.
func (q *Queries) DeleteSetupLinks(ctx context.Context) error {
	return q.exec(ctx, `DELETE FROM links WHERE purpose = 'setup'`)
}
