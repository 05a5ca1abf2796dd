package store

import (
	"context"
	"time"
)

// ConfigItem is one configured thing. Data is its JSON, credentials included.
type ConfigItem struct {
	ID        string
	Workspace string
	Kind      string
	Name      string
	Revision  int32
	Data      []byte `db:"sealed"`
	UpdatedBy string
	UpdatedAt time.Time
}

// ConfigItems returns all of a workspace's configuration, by kind and name.
func (q *Queries) ConfigItems(ctx context.Context, workspace string) ([]*ConfigItem, error) {
	items, err := all[ConfigItem](ctx, q, `SELECT id, workspace, kind, name, revision, sealed, updated_by, updated_at
		FROM config_items WHERE workspace = $1 ORDER BY kind, name`, workspace)
	for _, item := range items {
		if item.Data, err = q.box.Open(item.ID, item.Data); err != nil {
			return nil, err
		}
	}
	return items, err
}

// PutConfigItem writes an item under its ID, and fills in its new Revision and UpdatedAt.
func (q *Queries) PutConfigItem(ctx context.Context, item *ConfigItem) error {
	return q.later(ctx, `INSERT INTO config_items AS i (id, workspace, kind, name, revision, sealed, updated_by)
		VALUES ($1, $2, $3, $4, 1, $5, $6)
		ON CONFLICT (id) DO UPDATE SET revision = i.revision + 1, sealed = $5, updated_by = $6, updated_at = now()
		RETURNING revision, updated_at`,
		[]any{item.ID, item.Workspace, item.Kind, item.Name, q.box.Seal(item.ID, item.Data), item.UpdatedBy},
		&item.Revision, &item.UpdatedAt)
}

// DeleteConfigItem removes an item and all that belongs to it, such as a user's keys.
func (q *Queries) DeleteConfigItem(ctx context.Context, id string) error {
	return q.exec(ctx, `DELETE FROM config_items WHERE id = $1`, id)
}

// ConfigRevisions returns the ID and Revision, and nothing else, of each of a workspace's items.
func (q *Queries) ConfigRevisions(ctx context.Context, workspace string) ([]*ConfigItem, error) {
	return all[ConfigItem](ctx, q, `SELECT id, revision FROM config_items WHERE workspace = $1`, workspace)
}
