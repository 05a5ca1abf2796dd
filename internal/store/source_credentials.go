package store

import (
	"context"
	"time"
)

// SourceCredential is a user's own credential for a source.
type SourceCredential struct {
	UserID      string
	SourceID    string
	ID          string
	Destination []byte
	Data        []byte `db:"sealed"`
	ConnectedAt time.Time
}

func (c *SourceCredential) place() string {
	return c.UserID + " " + c.SourceID + " " + c.ID + " " + string(c.Destination)
}

// PutSourceCredential stores a credential in place of the user's earlier one for the source.
func (q *Queries) PutSourceCredential(ctx context.Context, c *SourceCredential) error {
	return q.exec(ctx, `INSERT INTO source_credentials (user_id, source_id, id, destination, sealed, connected_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (user_id, source_id) DO UPDATE SET id = $3, destination = $4, sealed = $5, connected_at = $6`,
		c.UserID, c.SourceID, c.ID, c.Destination, q.box.Seal(c.place(), c.Data), c.ConnectedAt)
}

const selectSourceCredential = `SELECT * FROM source_credentials WHERE user_id = $1 AND source_id = $2` //nolint:gosec // A query.

// SourceCredential returns the user's credential for the source.
func (q *Queries) SourceCredential(ctx context.Context, userID, sourceID string) (*SourceCredential, error) {
	return q.openCredential(one[SourceCredential](ctx, q, selectSourceCredential, userID, sourceID))
}

// LockSourceCredential is SourceCredential, and keeps others from changing the row until the transaction ends.
func (q *Queries) LockSourceCredential(ctx context.Context, userID, sourceID string) (*SourceCredential, error) {
	return q.openCredential(one[SourceCredential](ctx, q, selectSourceCredential+` FOR UPDATE`, userID, sourceID))
}

func (q *Queries) openCredential(c *SourceCredential, err error) (*SourceCredential, error) {
	if err == nil {
		c.Data, err = q.box.Open(c.place(), c.Data)
	}
	return c, err
}

// SourceCredentials returns a user's credentials, without their data.
func (q *Queries) SourceCredentials(ctx context.Context, userID string) ([]*SourceCredential, error) {
	return all[SourceCredential](ctx, q, `SELECT user_id, source_id, id, destination, connected_at FROM source_credentials WHERE user_id = $1`, userID)
}

// DeleteSourceCredential removes the user's credential for the source, and reports whether there was one.
func (q *Queries) DeleteSourceCredential(ctx context.Context, userID, sourceID string) (bool, error) {
	return q.changed(ctx, `DELETE FROM source_credentials WHERE user_id = $1 AND source_id = $2`, userID, sourceID)
}
