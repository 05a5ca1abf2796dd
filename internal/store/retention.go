package store

import (
	"context"
	"time"
)

// trimBatch is how many rows one statement deletes, so that calls never wait long behind it.
const trimBatch = 1000

// TrimCalls deletes the calls, with their gates, arguments and results, that ended before a time.
// An unknown call stays until an admin has settled it.
func (q *Queries) TrimCalls(ctx context.Context, workspace string, before time.Time) error {
	return q.trim(ctx, `DELETE FROM calls WHERE id IN (
		SELECT id FROM calls WHERE workspace = $2 AND ended_at < $3 AND status <> 'unknown' LIMIT $1)`, workspace, before)
}

// TrimRuns deletes the runs that ended before a time, with their steps, and the drafts from before it.
func (q *Queries) TrimRuns(ctx context.Context, workspace string, before time.Time) error {
	if err := q.exec(ctx, `DELETE FROM workflow_drafts WHERE workspace = $1 AND created_at < $2`, workspace, before); err != nil {
		return err
	}
	return q.trim(ctx, `DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE workspace = $2 AND ended_at < $3 LIMIT $1)`, workspace, before)
}

// TrimTurns deletes the turns, with what was said in them, that ended before a time.
func (q *Queries) TrimTurns(ctx context.Context, workspace string, before time.Time) error {
	return q.trim(ctx, `DELETE FROM turns WHERE id IN (
		SELECT id FROM turns WHERE workspace = $2 AND ended_at < $3 LIMIT $1)`, workspace, before)
}

// TrimLapsed deletes rate counts and thread windows that no longer count.
func (q *Queries) TrimLapsed(ctx context.Context) error {
	if err := q.trim(ctx, `DELETE FROM rate_hits WHERE (counter, n) IN (
		SELECT counter, n FROM rate_hits WHERE expires_at < now() LIMIT $1)`); err != nil {
		return err
	}
	return q.exec(ctx, `DELETE FROM standing_answers WHERE expires_at < now()`)
}

func (q *Queries) trim(ctx context.Context, sql string, args ...any) error {
	for {
		if more, err := q.changed(ctx, sql, append([]any{trimBatch}, args...)...); !more {
			return err
		}
	}
}
