package store

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/policy"
)

// Vote is one person's answer to one revision of a gate.
type Vote struct {
	GateID   string         `json:"-"`
	UserID   string         `json:"-"`
	Email    string         `json:"user"`
	Decision string         `json:"decision" enum:"approve,deny"`
	Revision int32          `json:"revision" doc:"A vote on an earlier revision than the gate's is void."`
	Scope    policy.Scope   `json:"scope,omitempty"`
	Note     string         `json:"note,omitempty"`
	Channel  policy.Channel `json:"channel"`
	At       time.Time      `json:"at"`
}

// InsertVote stores a vote and returns all of its gate's, oldest first, or none if the person had already cast it.
func (q *Queries) InsertVote(ctx context.Context, v *Vote) ([]*Vote, error) {
	return all[Vote](ctx, q, `WITH added AS (
			INSERT INTO votes (gate_id, revision, user_id, email, decision, scope, note, channel, at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING RETURNING *)
		SELECT * FROM votes WHERE gate_id = (SELECT gate_id FROM added) UNION ALL SELECT * FROM added ORDER BY at`,
		v.GateID, v.Revision, v.UserID, v.Email, v.Decision, v.Scope, v.Note, v.Channel, v.At)
}

// Votes returns the votes on these gates, oldest first.
func (q *Queries) Votes(ctx context.Context, gateIDs ...string) ([]*Vote, error) {
	return all[Vote](ctx, q, `SELECT * FROM votes WHERE gate_id = ANY($1) ORDER BY at`, gateIDs)
}
