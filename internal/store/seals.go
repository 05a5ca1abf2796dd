package store

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/internal/id"
)

const writersPoll = 5 * time.Millisecond

// Seal is one link of a workspace's journal chain.
type Seal struct {
	Workspace string
	N         int64
	LastSeq   int64
	NewestID  string
	Hash      []byte
	Hints     []byte
	Trimmed   bool
	MAC       []byte
}

// Leaf is the hash of one event with every column of its row.
type Leaf struct {
	Seq  int64
	ID   string
	Hash []byte
}

// SettledSeq returns a position in the journal up to which no more events will appear. Events take their numbers
// before they commit, so it waits for the transactions that are writing now. It blocks none of them.
func (q *Queries) SettledSeq(ctx context.Context, workspace string) (int64, error) {
	const writers = `SELECT virtualtransaction FROM pg_locks WHERE relation = 'journal'::regclass AND mode = 'RowExclusiveLock'
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	seq, err := q.NewestSeq(ctx, workspace)
	if err != nil {
		return 0, err
	}
	writing, err := scalars[string](ctx, q, writers)
	for len(writing) > 0 && err == nil {
		time.Sleep(writersPoll)
		writing, err = scalars[string](ctx, q, writers+` AND virtualtransaction = ANY($1)`, writing)
	}
	return seq, err
}

// NewestSeq returns the position of a workspace's last event, or zero.
func (q *Queries) NewestSeq(ctx context.Context, workspace string) (int64, error) {
	return scalar[int64](ctx, q, `SELECT coalesce(max(seq), 0) FROM journal WHERE workspace = $1`, workspace)
}

// Leaves returns up to limit of a workspace's events after one position and up to another, in order.
func (q *Queries) Leaves(ctx context.Context, workspace string, after, upTo int64, limit int) ([]*Leaf, error) {
	return all[Leaf](ctx, q, `SELECT seq, id, pg_catalog.sha256(convert_to(
			ROW(workspace, id, kind, outcome, reason, requester, agent, server, source, tool, call_id, approval_id)::text, 'UTF8') || record) AS hash
		FROM journal WHERE workspace = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4`, workspace, after, upTo, limit)
}

// LockSeals lets one transaction at a time change a workspace's seals.
func (q *Queries) LockSeals(ctx context.Context, workspace string) error {
	return q.advisoryLock(ctx, "seals "+workspace)
}

// LastSeal returns the end of a workspace's chain. Before its first seal, that is the zero Seal.
func (q *Queries) LastSeal(ctx context.Context, workspace string) (*Seal, error) {
	seals, err := all[Seal](ctx, q, `SELECT * FROM journal_seals WHERE workspace = $1 ORDER BY n DESC LIMIT 1`, workspace)
	if len(seals) == 0 {
		return &Seal{Workspace: workspace}, err
	}
	return seals[0], nil
}

// Seals returns up to limit of a workspace's seals after the one numbered after, in order.
func (q *Queries) Seals(ctx context.Context, workspace string, after int64, limit int) ([]*Seal, error) {
	return all[Seal](ctx, q, `SELECT * FROM journal_seals WHERE workspace = $1 AND n > $2 ORDER BY n LIMIT $3`, workspace, after, limit)
}

// InsertSeal adds a seal to its chain.
func (q *Queries) InsertSeal(ctx context.Context, s *Seal) error {
	return q.exec(ctx, `INSERT INTO journal_seals VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		s.Workspace, s.N, s.LastSeq, s.NewestID, s.Hash, s.Hints, s.Trimmed, s.MAC)
}

// TrimUpTo deletes the events and seals up to and including one seal, and stores start in that seal's place.
func (q *Queries) TrimUpTo(ctx context.Context, start *Seal) error {
	if err := q.exec(ctx, `WITH events AS (DELETE FROM journal WHERE workspace = $1 AND seq <= $2)
		DELETE FROM journal_seals WHERE workspace = $1 AND n <= $3`, start.Workspace, start.LastSeq, start.N); err != nil {
		return err
	}
	return q.InsertSeal(ctx, start)
}

// Before reports whether every event under the seal is older than t.
func (s *Seal) Before(t time.Time) bool { return s.NewestID < id.Floor(eventPrefix, t) }
