package store

import (
	"context"
	"time"
)

// ringAgainAfter is how long a ring that was lost, or a workflow that was stopped, delays a run or a turn.
const ringAgainAfter = 10 * time.Second

// Rung names a table whose rows have workflows to ring. ListenForCalls passes the name on when a row comes due.
type Rung string

// The tables that are rung.
const (
	Runs  Rung = "runs"
	Turns Rung = "turns"
)

// TakeToRing returns the ids of rows that are due to be rung. Each is due again soon, unless it comes to rest.
func (q *Queries) TakeToRing(ctx context.Context, table Rung, limit int) ([]string, error) {
	return scalars[string](ctx, q, `UPDATE `+string(table)+` SET ring_at = now() + $2::interval WHERE id IN (
		SELECT id FROM `+string(table)+` WHERE ring_at <= now() ORDER BY ring_at LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED) RETURNING id`,
		limit, ringAgainAfter)
}
