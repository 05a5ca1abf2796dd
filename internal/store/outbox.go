package store

import (
	"context"
	"time"
)

// OutboxAction is what Temporal must be told about a gate.
type OutboxAction string

// The actions. Either starts the workflow if it is not running.
const (
	OutboxStart OutboxAction = "start"
	OutboxRing  OutboxAction = "ring"
)

// OutboxEntry is one thing that Temporal has yet to be told.
type OutboxEntry struct {
	GateID string
	Action OutboxAction
	DueAt  time.Time
}

// outboxRetry is how long a replica has to relay an entry before any other may try.
const outboxRetry = 3 * time.Second

// Post adds an entry, for the posting replica to relay once the transaction commits. Its DueAt is set by then.
func (q *Queries) Post(ctx context.Context, e *OutboxEntry) error {
	return q.later(ctx, `INSERT INTO outbox (gate_id, action, due_at) VALUES ($1, $2, clock_timestamp() + $3::interval)
		ON CONFLICT (gate_id, action) DO UPDATE SET due_at = excluded.due_at RETURNING due_at`,
		[]any{e.GateID, e.Action, outboxRetry}, &e.DueAt)
}

// TakeOutbox returns entries that nobody has relayed in time, and gives this replica its turn at them.
func (q *Queries) TakeOutbox(ctx context.Context, limit int) ([]*OutboxEntry, error) {
	return all[OutboxEntry](ctx, q, `UPDATE outbox SET due_at = clock_timestamp() + $2::interval WHERE (gate_id, action) IN (
		SELECT gate_id, action FROM outbox WHERE due_at < now() ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED) RETURNING *`,
		limit, outboxRetry)
}

// ClearOutbox removes a relayed entry, unless it was posted again meanwhile.
func (q *Queries) ClearOutbox(ctx context.Context, e *OutboxEntry) error {
	return q.exec(ctx, `DELETE FROM outbox WHERE gate_id = $1 AND action = $2 AND due_at = $3`, e.GateID, e.Action, e.DueAt)
}

// RingUnfinished posts a ring for each of these gates whose call still depends on its workflow.
func (q *Queries) RingUnfinished(ctx context.Context, gateIDs []string) error {
	return q.exec(ctx, `INSERT INTO outbox (gate_id, action, due_at)
		SELECT g.id, 'ring', now() FROM gates g JOIN calls c ON c.id = g.call_id AND c.gate_id = g.id
		WHERE g.id = ANY($1) AND c.ended_at IS NULL ON CONFLICT DO NOTHING`, gateIDs)
}
