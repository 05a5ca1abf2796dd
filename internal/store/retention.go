package store

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/internal/id"
)

// trimBatch is how many rows one statement deletes, so that calls never wait long behind it.
const trimBatch = 1000

// TrimCalls deletes the calls, with their gates, arguments and results, that ended before a time.
func (q *Queries) TrimCalls(ctx context.Context, workspace string, before time.Time) error {
	return q.trim(ctx, `DELETE FROM calls WHERE id IN (
		SELECT id FROM calls WHERE workspace = $2 AND ended_at < $3 LIMIT $1)`, workspace, before)
}

// TrimJournal deletes the events from before a time.
func (q *Queries) TrimJournal(ctx context.Context, workspace string, before time.Time) error {
	return q.trim(ctx, `DELETE FROM journal WHERE workspace = $2 AND id IN (
		SELECT id FROM journal WHERE workspace = $2 AND id < $3 ORDER BY id LIMIT $1)`, workspace, id.Floor(eventPrefix, before))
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
