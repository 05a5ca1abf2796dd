package store

import (
	"context"
	"time"
)

// Destination is the pace and the health of a place that notices go to.
type Destination struct {
	ID        string
	Workspace string

	// Streak counts the notes that went out without a quiet spell between them.
	Streak int32

	// Failures counts those since the last success, and Failure is the cause of the latest.
	Failures int32
	Failure  string

	// Gone says that the place asked never to be called again.
	Gone bool
}

// Destinations returns those of the ids that have been used.
func (q *Queries) Destinations(ctx context.Context, ids []string) ([]*Destination, error) {
	return all[Destination](ctx, q, `SELECT id, workspace, failures, failure, gone FROM destinations WHERE id = ANY($1)`, ids)
}

// DueDestinations returns destinations that are free and have a notice due, those that have been free longest first.
func (q *Queries) DueDestinations(ctx context.Context, limit int) ([]string, error) {
	return scalars[string](ctx, q, `SELECT id FROM destinations WHERE free_at <= now()
		AND id IN (SELECT destination FROM notices WHERE status = 'queued' AND due_at <= now()) ORDER BY free_at LIMIT $1`, limit)
}

// TakeTurn makes this replica the only sender to a destination until EndTurn, or until the lease runs out.
// A streak ends after the quiet spell. It returns ErrNotFound if the destination is not free.
func (q *Queries) TakeTurn(ctx context.Context, id string, lease, quiet time.Duration) (*Destination, error) {
	return one[Destination](ctx, q, `UPDATE destinations SET free_at = clock_timestamp() + $2::interval,
			streak = CASE WHEN sent_at > now() - $3::interval THEN streak ELSE 0 END
		WHERE id = $1 AND free_at <= clock_timestamp() RETURNING id, workspace, streak, failures, failure, gone`, id, lease, quiet)
}

// EndTurn stores the destination's streak, and frees it after a pause.
func (q *Queries) EndTurn(ctx context.Context, d *Destination, pause time.Duration) error {
	return q.exec(ctx, `UPDATE destinations SET free_at = clock_timestamp() + $2::interval, streak = $3,
		sent_at = CASE WHEN $3 > streak THEN now() ELSE sent_at END WHERE id = $1`, d.ID, pause, d.Streak)
}

// SetHealth stores a destination's failures.
func (q *Queries) SetHealth(ctx context.Context, d *Destination) error {
	return q.exec(ctx, `INSERT INTO destinations (id, workspace, failures, failure, gone) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET failures = $3, failure = $4, gone = $5`, d.ID, d.Workspace, d.Failures, d.Failure, d.Gone)
}
