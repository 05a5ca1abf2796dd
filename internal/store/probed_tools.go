package store

import "context"

// PutProbedTools stores the tools that a source listed while it was being saved. A first list is always pinned.
func (q *Queries) PutProbedTools(ctx context.Context, sourceID string, listed []byte, pin bool) error {
	return q.exec(ctx, `INSERT INTO source_tools AS t (source_id, revision, pinned, listed) VALUES ($1, 1, $2, $2)
		ON CONFLICT (source_id) DO UPDATE
		SET revision = t.revision + 1, listed = $2, pinned = CASE WHEN $3 THEN $2 ELSE t.pinned END`, sourceID, listed, pin)
}
