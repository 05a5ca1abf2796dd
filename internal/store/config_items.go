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
