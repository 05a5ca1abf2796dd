package store

import (
	"context"
	"time"
)

// Backlog is what is waiting across the deployment.
type Backlog struct {
	PendingGates int64
	UnknownCalls int64

	// Outbox counts what Temporal has yet to be told.
	Outbox int64
}

// Backlog counts it.
func (q *Queries) Backlog(ctx context.Context) (*Backlog, error) {
	return one[Backlog](ctx, q, `SELECT
		(SELECT count(*) FROM gates WHERE status = 'pending') AS pending_gates,
		(SELECT count(*) FROM calls WHERE status = 'unknown') AS unknown_calls,
		(SELECT count(*) FROM outbox) AS outbox`)
}

// Health is what PostgreSQL says of itself.
type Health struct {
	Version string
	Now     time.Time

	// Durable is false when a setting lets PostgreSQL acknowledge commits that a crash would lose.
	Durable bool
}

// Health asks it.
func (q *Queries) Health(ctx context.Context) (*Health, error) {
	return one[Health](ctx, q, `SELECT current_setting('server_version') AS version, clock_timestamp() AS now,
		current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off' AS durable`)
}
