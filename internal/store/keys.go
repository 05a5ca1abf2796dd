package store

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/policy"
)

// KeyKind says how a key is presented.
type KeyKind string

// The kinds of key.
const (
	KeySecret   KeyKind = "secret"   // by its own secret
	KeyInternal KeyKind = "internal" // never: the Playground and workflow runs use it
	KeyOAuth    KeyKind = "oauth"    // by the access tokens of one consent
)

// Key is what an agent holds, without its secret.
type Key struct {
	ID         string
	Workspace  string
	UserID     string
	AgentID    string
	Kind       KeyKind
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

// Key returns one of the workspace's keys, live or not.
func (q *Queries) Key(ctx context.Context, workspace, id string) (*Key, error) {
	return one[Key](ctx, q, `SELECT * FROM keys WHERE workspace = $1 AND id = $2`, workspace, storable(id))
}

// Keys returns up to limit keys older than the key before, newest first, leaving out internal ones.
// An empty userID selects everybody's.
func (q *Queries) Keys(ctx context.Context, workspace, userID, before string, limit int) ([]*Key, error) {
	var w where
	w.add("workspace = ? AND kind <> 'internal'", workspace)
	w.given("user_id = ?", userID)
	w.given("id < ?", before)
	page, args := w.newest("id", limit)
	return all[Key](ctx, q, `SELECT * FROM keys`+page, args...)
}

// CountLiveKeys returns how many keys the user has that are neither revoked nor expired.
func (q *Queries) CountLiveKeys(ctx context.Context, workspace, userID string) (int, error) {
	return scalar[int](ctx, q, `SELECT count(*) FROM keys
		WHERE workspace = $1 AND user_id = $2 AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())`, workspace, userID)
}

// InternalKey returns the key that the user's own runs use with the agent.
func (q *Queries) InternalKey(ctx context.Context, userID, agentID string) (*Key, error) {
	return one[Key](ctx, q, `SELECT * FROM keys
		WHERE kind = 'internal' AND revoked_at IS NULL AND user_id = $1 AND agent_id = $2`, userID, agentID)
}

// InsertKey stores a new key and fills in when it was made.
func (q *Queries) InsertKey(ctx context.Context, k *Key) (err error) {
	k.CreatedAt, err = scalar[time.Time](ctx, q, `INSERT INTO keys
		(id, workspace, user_id, agent_id, kind, name, secret_hash, servers, tools, ceiling, surface, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) RETURNING created_at`,
		k.ID, k.Workspace, k.UserID, k.AgentID, k.Kind, k.Name, k.SecretHash, k.Servers, k.Tools, k.Ceiling, k.Surface, k.ExpiresAt)
	return err
}

// UpdateKey stores the fields of a key that can change.
func (q *Queries) UpdateKey(ctx context.Context, k *Key) error {
	return q.exec(ctx, `UPDATE keys
		SET secret_hash = $2, servers = $3, tools = $4, ceiling = $5, surface = $6, expires_at = $7, revoked_at = $8 WHERE id = $1`,
		k.ID, k.SecretHash, k.Servers, k.Tools, k.Ceiling, k.Surface, k.ExpiresAt, k.RevokedAt)
}

// MarkKeysUsed records when each key was last used. It passes over a row that is being changed,
// so that it can never deadlock with the removal of a user.
func (q *Queries) MarkKeysUsed(ctx context.Context, ids []string, times []time.Time) error {
	return q.exec(ctx, `UPDATE keys SET last_used_at = greatest(last_used_at, used.at)
		FROM unnest($1::text[], $2::timestamptz[]) AS used (id, at)
		WHERE keys.id = used.id AND keys.id IN (SELECT id FROM keys WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED)`, ids, times)
}
