package store

import "context"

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
