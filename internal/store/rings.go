package store

import (
	"context"
	"time"
)

// ringAgainAfter is how long a ring that was lost, or a workflow that was stopped, delays a run or a turn.
const ringAgainAfter = 10 * time.Second

// TakeRunsToRing returns the ids of runs that are due to be rung. Each is due again soon, unless it comes to rest.
func (q *Queries) TakeRunsToRing(ctx context.Context, limit int) ([]string, error) {
	return q.takeToRing(ctx, "runs", limit)
}

// TakeTurnsToRing is TakeRunsToRing for turns.
func (q *Queries) TakeTurnsToRing(ctx context.Context, limit int) ([]string, error) {
	return q.takeToRing(ctx, "turns", limit)
}

func (q *Queries) takeToRing(ctx context.Context, table string, limit int) ([]string, error) {
	return scalars[string](ctx, q, `UPDATE `+table+` SET ring_at = now() + $2::interval WHERE id IN (
		SELECT id FROM `+table+` WHERE ring_at <= now() ORDER BY ring_at LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED) RETURNING id`, limit, ringAgainAfter)
}
