package store

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/policy"
)

// Key is what an agent holds, without its secret.
type Key struct {
	ID         string
	Workspace  string
	UserID     string
	AgentID    string
	Name       string
	SecretHash []byte
	Servers    []string
	Tools      []string
	Ceiling    policy.Behaviour
	Surface    string
	CreatedAt  time.Time
	ExpiresAt  *time.Time
	LastUsedAt *time.Time
	RevokedAt  *time.Time
}

// LiveKeys returns the workspace's keys that are neither revoked nor expired.
func (q *Queries) LiveKeys(ctx context.Context, workspace string) ([]*Key, error) {
	return all[Key](ctx, q, `SELECT * FROM keys
		WHERE workspace = $1 AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())`, workspace)
}
