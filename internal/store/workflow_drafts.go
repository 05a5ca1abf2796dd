package store

import (
	"context"
	"time"
)

// Draft is a definition that an agent wrote for its user, without its text.
type Draft struct {
	ID        string    `json:"id"`
	Workspace string    `json:"-"`
	UserID    string    `json:"-"`
	Agent     string    `json:"agent"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
}

// PutDraft stores a draft in place of the user's draft of that name, whose id then finds nothing.
func (q *Queries) PutDraft(ctx context.Context, d *Draft, definition []byte) error {
	return q.exec(ctx, `INSERT INTO workflow_drafts (id, workspace, user_id, agent, name, definition) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (user_id, name) DO UPDATE SET id = $1, agent = $4, definition = $6, created_at = now()`,
		d.ID, d.Workspace, d.UserID, d.Agent, d.Name, q.box.Seal(d.ID+" definition", definition))
}

// Drafts returns a user's drafts, newest first.
func (q *Queries) Drafts(ctx context.Context, userID string) ([]*Draft, error) {
	return all[Draft](ctx, q, `SELECT id, workspace, user_id, agent, name, created_at FROM workflow_drafts WHERE user_id = $1 ORDER BY id DESC`, userID)
}

// DraftDefinition returns the text of one of a user's drafts.
func (q *Queries) DraftDefinition(ctx context.Context, userID, id string) ([]byte, error) {
	return q.unsealed(ctx, id+" definition", `SELECT definition FROM workflow_drafts WHERE user_id = $1 AND id = $2`, userID, storable(id))
}

// DeleteDraft removes one of a user's drafts, if it is there.
func (q *Queries) DeleteDraft(ctx context.Context, userID, id string) error {
	return q.exec(ctx, `DELETE FROM workflow_drafts WHERE user_id = $1 AND id = $2`, userID, storable(id))
}
