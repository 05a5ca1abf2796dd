package store

import (
	"context"
	"encoding/hex"
)

// MemoryOwner is the user and agent to whom notes belong.
type MemoryOwner struct{ UserID, AgentID string }

func (q *Queries) memoryDigest(o MemoryOwner, key string) []byte {
	return q.box.Digest([]byte("memory"), []byte(o.UserID), []byte(o.AgentID), []byte(key))
}

func (o MemoryOwner) place(digest []byte) string {
	return "memory " + o.UserID + " " + o.AgentID + " " + hex.EncodeToString(digest)
}

// PutMemory adds or replaces a note. It reports false when the owner has limit notes under other keys.
func (s *Store) PutMemory(ctx context.Context, o MemoryOwner, key string, note []byte, limit int) (stored bool, err error) {
	digest := s.memoryDigest(o, key)
	err = s.Tx(ctx, func(q *Queries) error {
		if err := q.advisoryLock(ctx, o.place(nil)); err != nil {
			return err
		}
		stored, err = q.changed(ctx, `INSERT INTO memories (user_id, agent_id, key_digest, sealed)
			SELECT $1, $2, $3, $4 WHERE (SELECT count(*) FROM memories WHERE user_id = $1 AND agent_id = $2 AND key_digest <> $3) < $5
			ON CONFLICT (user_id, agent_id, key_digest) DO UPDATE SET sealed = $4, updated_at = clock_timestamp()`,
			o.UserID, o.AgentID, digest, q.box.Seal(o.place(digest), note), limit)
		return err
	})
	return stored, err
}

// Memories returns the note with a key, or every note for an empty key, newest first.
func (q *Queries) Memories(ctx context.Context, o MemoryOwner, key string) ([][]byte, error) {
	rows, err := all[struct{ KeyDigest, Sealed []byte }](ctx, q, `SELECT key_digest, sealed FROM memories
		WHERE user_id = $1 AND agent_id = $2 AND ($3 OR key_digest = $4) ORDER BY updated_at DESC`,
		o.UserID, o.AgentID, key == "", q.memoryDigest(o, key))
	notes := make([][]byte, len(rows))
	for i, row := range rows {
		if notes[i], err = q.box.Open(o.place(row.KeyDigest), row.Sealed); err != nil {
			return nil, err
		}
	}
	return notes, err
}

// DeleteMemory reports whether there was such a note.
func (q *Queries) DeleteMemory(ctx context.Context, o MemoryOwner, key string) (bool, error) {
	return q.changed(ctx, `DELETE FROM memories WHERE user_id = $1 AND agent_id = $2 AND key_digest = $3`,
		o.UserID, o.AgentID, q.memoryDigest(o, key))
}
