package store

import (
	"context"
	"time"
)

// TurnStatus is where a turn stands.
type TurnStatus string

// The statuses of a turn. One that waits for a person is running: its calls say what it waits for.
const (
	TurnRunning   TurnStatus = "running"
	TurnCompleted TurnStatus = "completed"
	TurnFailed    TurnStatus = "failed"
	TurnCancelled TurnStatus = "cancelled"
)

// Turn is a stored turn, without what was said in it.
type Turn struct {
	ID          string
	Workspace   string
	KeyID       string
	Agent       string
	Server      string
	Door        string
	ThreadID    string
	MessageKey  []byte
	Fingerprint []byte
	Status      TurnStatus
	Reason      string
	Message     string
	LastEntry   int32
	RingAt      *time.Time
	Wakes       int32
	CreatedAt   time.Time
	UpdatedAt   time.Time
	EndedAt     *time.Time
}

// TurnEntry is one thing that was said in a turn.
type TurnEntry struct {
	N    int32
	Body []byte
}

// TurnFilter selects among the turns of one key. Its other fields may be empty.
type TurnFilter struct {
	KeyID, ThreadID, Door, Before string
}

// InsertTurn stores a new turn. A second one for the same message is refused: see IsDuplicate.
func (q *Queries) InsertTurn(ctx context.Context, t *Turn) error {
	return q.exec(ctx, `INSERT INTO turns (id, workspace, key_id, agent, server, door, thread_id, message_key, fingerprint)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		t.ID, t.Workspace, t.KeyID, t.Agent, t.Server, t.Door, t.ThreadID, t.MessageKey, t.Fingerprint)
}

// Turn returns one turn.
func (q *Queries) Turn(ctx context.Context, id string) (*Turn, error) {
	return one[Turn](ctx, q, `SELECT * FROM turns WHERE id = $1`, storable(id))
}

// TurnOfMessage returns the turn that a message of the key began.
func (q *Queries) TurnOfMessage(ctx context.Context, keyID string, messageKey []byte) (*Turn, error) {
	return one[Turn](ctx, q, `SELECT * FROM turns WHERE key_id = $1 AND message_key = $2`, keyID, messageKey)
}

// Turns returns a page of turns, newest first.
func (q *Queries) Turns(ctx context.Context, f TurnFilter, limit int) ([]*Turn, error) {
	var w where
	w.add("key_id = ?", f.KeyID)
	w.given("thread_id = ?", f.ThreadID)
	w.given("door = ?", f.Door)
	w.given("id < ?", f.Before)
	end, args := w.newest("id", limit)
	return all[Turn](ctx, q, `SELECT * FROM turns`+end, args...)
}

// CountTurns returns how many turns of a key came by a door, in one thread unless that is empty.
func (q *Queries) CountTurns(ctx context.Context, keyID, threadID, door string) (int, error) {
	return scalar[int](ctx, q, `SELECT count(*) FROM turns WHERE key_id = $1 AND $2 IN ('', thread_id) AND door = $3`, keyID, storable(threadID), door)
}

// CountOpenTurns returns how many turns of a key have not ended.
func (q *Queries) CountOpenTurns(ctx context.Context, keyID string) (int, error) {
	return scalar[int](ctx, q, `SELECT count(*) FROM turns WHERE key_id = $1 AND ended_at IS NULL`, keyID)
}

// AppendToTurn adds an entry and announces the turn, unless the turn has ended or already has an entry of that name.
// An entry with a name takes the place of the fragments before it, which have none.
func (q *Queries) AppendToTurn(ctx context.Context, turnID, name string, body []byte) error {
	return q.exec(ctx, `WITH turn AS (
			UPDATE turns SET last_entry = last_entry + 1, updated_at = now() WHERE id = $1 AND ended_at IS NULL RETURNING id, last_entry
		), dropped AS (
			DELETE FROM turn_entries WHERE turn_id = (SELECT id FROM turn) AND name IS NULL AND $2 <> ''
		), added AS (
			INSERT INTO turn_entries SELECT id, last_entry, nullif($2, ''), $3 FROM turn ON CONFLICT DO NOTHING)
		SELECT pg_notify(`+callChannel+`, id) FROM turn`, turnID, name, q.box.Seal(turnID, body))
}

// TurnEntries returns the entries that the turn's row counts, after one of them.
func (q *Queries) TurnEntries(ctx context.Context, t *Turn, after int32) ([]*TurnEntry, error) {
	entries, err := all[TurnEntry](ctx, q, `SELECT n, body FROM turn_entries WHERE turn_id = $1 AND n > $2 AND n <= $3 ORDER BY n`,
		t.ID, after, t.LastEntry)
	for _, entry := range entries {
		if entry.Body, err = q.box.Open(t.ID, entry.Body); err != nil {
			return nil, err
		}
	}
	return entries, err
}

// FinishTurn ends a turn and announces it, unless it has ended.
func (q *Queries) FinishTurn(ctx context.Context, id string, status TurnStatus, reason, message string) error {
	return q.exec(ctx, `WITH ended AS (
			UPDATE turns SET status = $2, reason = $3, message = $4, updated_at = now(), ended_at = now(),
				wakes = wakes + 1, ring_at = coalesce(ring_at, now())
			WHERE id = $1 AND ended_at IS NULL RETURNING id)
		SELECT pg_notify(`+callChannel+`, id) FROM ended`, id, status, reason, storable(message))
}

// FailOpenTurns ends every turn that has not ended, in every workspace.
func (q *Queries) FailOpenTurns(ctx context.Context, reason, message string) error {
	return q.exec(ctx, `UPDATE turns SET status = 'failed', reason = $1, message = $2, updated_at = now(), ended_at = now(), ring_at = now()
		WHERE ended_at IS NULL`, reason, message)
}

// RestTurn stops the ringing of a turn and announces it, unless the turn has been woken since it had that many wakes.
// It reports whether it did.
func (q *Queries) RestTurn(ctx context.Context, id string, wakes int32) (bool, error) {
	return q.changed(ctx, `WITH rested AS (UPDATE turns SET ring_at = NULL WHERE id = $1 AND wakes = $2 RETURNING id)
		SELECT pg_notify(`+callChannel+`, id) FROM rested`, id, wakes)
}
