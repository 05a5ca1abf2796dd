package store

import (
	"context"
	"time"
)

// StandingKind is where a standing answer came from.
type StandingKind string

// The kinds of standing answer.
const (
	StandingSeed   StandingKind = "seed"
	StandingAlways StandingKind = "always"
	StandingThread StandingKind = "thread"
)

// StandingAnswer is an auto-approve entry or a thread window. A seed's source and tool may be wildcards.
type StandingAnswer struct {
	ID        string
	Workspace string
	UserID    string
	AgentID   string

	// SourceID ties an answer to the source that was asked about, not to a later one of the same name. A seed has none.
	SourceID  *string
	Source    string
	Tool      string
	Kind      StandingKind
	KeyID     string
	ThreadID  string
	Arguments []byte
	Free      []string
	CreatedBy string
	CreatedAt time.Time
	ExpiresAt *time.Time
}

// InsertStandingAnswer stores an answer. Raise the policy version with it.
func (q *Queries) InsertStandingAnswer(ctx context.Context, a *StandingAnswer) error {
	return q.exec(ctx, `INSERT INTO standing_answers
			(id, workspace, user_id, agent_id, source_id, source, tool, kind, key_id, thread_id, arguments, free, created_by, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		a.ID, a.Workspace, a.UserID, a.AgentID, a.SourceID, a.Source, a.Tool, a.Kind, a.KeyID, a.ThreadID,
		q.box.Seal(a.ID, a.Arguments), a.Free, a.CreatedBy, a.ExpiresAt)
}

// StandingAnswers returns a workspace's entries and open windows, oldest first.
func (q *Queries) StandingAnswers(ctx context.Context, workspace string) ([]*StandingAnswer, error) {
	answers, err := all[StandingAnswer](ctx, q, `SELECT * FROM standing_answers
		WHERE workspace = $1 AND (expires_at IS NULL OR expires_at > now()) ORDER BY id`, workspace)
	for _, a := range answers {
		if a.Arguments, err = q.box.Open(a.ID, a.Arguments); err != nil {
			return nil, err
		}
	}
	return answers, err
}

// DeleteStandingAnswer removes an answer.
func (q *Queries) DeleteStandingAnswer(ctx context.Context, workspace, id string) error {
	return q.exec(ctx, `DELETE FROM standing_answers WHERE workspace = $1 AND id = $2`, workspace, id)
}

// UserAgent is one user of one agent.
type UserAgent struct {
	UserID  string
	AgentID string
}

// FirstAnswers lists the users who have answered for an agent.
func (q *Queries) FirstAnswers(ctx context.Context, workspace string) ([]*UserAgent, error) {
	return all[UserAgent](ctx, q, `SELECT user_id, agent_id FROM first_answers WHERE workspace = $1`, workspace)
}

// NoteFirstAnswer records that a user has answered for an agent, and reports whether this was their first answer.
func (q *Queries) NoteFirstAnswer(ctx context.Context, workspace string, who UserAgent) (bool, error) {
	return q.changed(ctx, `INSERT INTO first_answers (workspace, user_id, agent_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		workspace, who.UserID, who.AgentID)
}
