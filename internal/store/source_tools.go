package store

import (
	"context"
	"time"
)

// SourceTools is a source's tools as JSON lists: as an admin accepted them, and as it lists them now.
type SourceTools struct {
	SourceID string
	Revision int32
	Pinned   []byte
	Listed   []byte
}

// ToolRevisions returns, without the lists, the revision of the tools of each source that has been listed.
func (q *Queries) ToolRevisions(ctx context.Context, workspace string) ([]*SourceTools, error) {
	return all[SourceTools](ctx, q, `SELECT t.source_id, t.revision
		FROM source_tools t JOIN config_items i ON i.id = t.source_id WHERE i.workspace = $1`, workspace)
}

// SourceTools returns one source's tools.
func (q *Queries) SourceTools(ctx context.Context, sourceID string) (*SourceTools, error) {
	return one[SourceTools](ctx, q, `SELECT source_id, revision, pinned, listed FROM source_tools WHERE source_id = $1`, sourceID)
}

// ToolRevision returns the revision of one source's tools, or zero if it has not been listed.
func (q *Queries) ToolRevision(ctx context.Context, sourceID string) (int32, error) {
	return scalar[int32](ctx, q, `SELECT coalesce(max(revision), 0) FROM source_tools WHERE source_id = $1`, sourceID)
}

// PutSourceTools writes both lists under the next revision. Call it in a transaction that raises the policy version.
func (q *Queries) PutSourceTools(ctx context.Context, sourceID string, pinned, listed []byte) error {
	return q.exec(ctx, `INSERT INTO source_tools AS t (source_id, revision, pinned, listed) VALUES ($1, 1, $2, $3)
		ON CONFLICT (source_id) DO UPDATE SET revision = t.revision + 1, pinned = $2, listed = $3`, sourceID, pinned, listed)
}

// SourceRevision returns the revision of a source's configuration.
func (q *Queries) SourceRevision(ctx context.Context, sourceID string) (int32, error) {
	return scalar[int32](ctx, q, `SELECT revision FROM config_items WHERE id = $1`, sourceID)
}

// SourceHealth is how the last attempt to list a source went. Error is empty when it went well.
type SourceHealth struct {
	CheckedAt    time.Time
	Error        string
	FailingSince *time.Time
}

// SourceHealth returns ErrNotFound for a source that has not been tried.
func (q *Queries) SourceHealth(ctx context.Context, sourceID string) (*SourceHealth, error) {
	return one[SourceHealth](ctx, q, `SELECT checked_at, error, failing_since FROM source_health WHERE source_id = $1`, sourceID)
}

// PutSourceHealth records an attempt, unless the source has been removed meanwhile.
func (q *Queries) PutSourceHealth(ctx context.Context, sourceID, problem string) error {
	return q.exec(ctx, `INSERT INTO source_health AS h (source_id, checked_at, error, failing_since)
		SELECT id, now(), $2, CASE WHEN $2 <> '' THEN now() END FROM config_items WHERE id = $1
		ON CONFLICT (source_id) DO UPDATE SET checked_at = now(), error = $2,
			failing_since = CASE WHEN $2 <> '' THEN coalesce(h.failing_since, now()) END`, sourceID, storable(problem))
}
