package store

import (
	"context"
	"time"
)

// RunStatus is where a workflow run stands.
type RunStatus string

// The statuses of a run.
const (
	RunRunning   RunStatus = "running"
	RunSucceeded RunStatus = "succeeded"
	RunFailed    RunStatus = "failed"
	RunCancelled RunStatus = "cancelled"
)

// Starter is what started a run.
type Starter string

// The starters.
const (
	ByPerson   Starter = "person"
	ByAgent    Starter = "agent"
	BySchedule Starter = "schedule"
)

// Run is a workflow run, without its definition, input and output.
type Run struct {
	ID         string
	Workspace  string
	WorkflowID string
	Workflow   string
	Version    int32
	KeyID      string
	UserID     string
	Requester  string
	Agent      string
	StartedBy  Starter

	// StartKey, if it is not nil, is equal for requests that mean one run.
	StartKey []byte

	// Steps is how many steps the run had begun when it last came to rest.
	Steps int

	Status    RunStatus
	Reason    string
	Message   string
	CreatedAt time.Time
	EndedAt   *time.Time
}

const runColumns = `id, workspace, workflow_id, workflow, version, key_id, user_id, requester, agent, started_by,
	steps, status, reason, message, created_at, ended_at`

// InsertRun stores a new run, which is due to be rung. A second under one start key is refused: see IsDuplicate.
func (q *Queries) InsertRun(ctx context.Context, r *Run, definition, input []byte) (*Run, error) {
	return one[Run](ctx, q, `INSERT INTO runs (id, workspace, workflow_id, workflow, version, key_id, user_id, requester, agent,
			started_by, start_key, definition, input)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) RETURNING `+runColumns,
		r.ID, r.Workspace, r.WorkflowID, r.Workflow, r.Version, r.KeyID, r.UserID, r.Requester, r.Agent,
		r.StartedBy, r.StartKey, q.box.Seal(r.ID+" definition", definition), q.box.Seal(r.ID+" input", input))
}

// Run returns one run.
func (q *Queries) Run(ctx context.Context, id string) (*Run, error) {
	return one[Run](ctx, q, `SELECT `+runColumns+` FROM runs WHERE id = $1`, storable(id))
}

// RunByStartKey returns the run that a start key names.
func (q *Queries) RunByStartKey(ctx context.Context, key []byte) (*Run, error) {
	return one[Run](ctx, q, `SELECT `+runColumns+` FROM runs WHERE start_key = $1`, key)
}

// RunDefinition returns the definition that a run started with.
func (q *Queries) RunDefinition(ctx context.Context, id string) ([]byte, error) {
	return q.unsealed(ctx, id+" definition", `SELECT definition FROM runs WHERE id = $1`, id)
}

// RunInput returns a run's input.
func (q *Queries) RunInput(ctx context.Context, id string) ([]byte, error) {
	return q.unsealed(ctx, id+" input", `SELECT input FROM runs WHERE id = $1`, id)
}

// RunOutput returns a run's output, or nil.
func (q *Queries) RunOutput(ctx context.Context, id string) ([]byte, error) {
	return q.unsealed(ctx, id+" output", `SELECT output FROM runs WHERE id = $1`, id)
}

// OpenRuns counts the runs of a key that have not ended.
func (q *Queries) OpenRuns(ctx context.Context, keyID string) (int, error) {
	return scalar[int](ctx, q, `SELECT count(*) FROM runs WHERE key_id = $1 AND ended_at IS NULL`, keyID)
}

// EndRun gives a run the status, reason and message in r, unless it has ended, and reports whether it did.
func (q *Queries) EndRun(ctx context.Context, r *Run, output []byte) (bool, error) {
	return q.changed(ctx, `UPDATE runs SET status = $2, reason = $3, message = $4, output = $5, ended_at = now(), ring_at = now()
		WHERE id = $1 AND ended_at IS NULL`, r.ID, r.Status, r.Reason, storable(r.Message), q.box.Seal(r.ID+" output", output))
}

// FailOpenRuns ends every run of every workspace that has not ended, and returns them.
func (q *Queries) FailOpenRuns(ctx context.Context, reason, message string) ([]*Run, error) {
	return all[Run](ctx, q, `UPDATE runs SET status = 'failed', reason = $1, message = $2, ended_at = now(), ring_at = now()
		WHERE ended_at IS NULL RETURNING `+runColumns, reason, message)
}

// RestRun says that a run has begun so many steps, and can do nothing until a call ends or until a time, which may be nil.
// It changes nothing if the run, or a call that it waits for, has ended meanwhile.
func (s *Store) RestRun(ctx context.Context, id string, steps int, until *time.Time) error {
	return s.Tx(ctx, func(q *Queries) error {
		// With the lock taken first, a call that ends now is either seen below or rings afterwards.
		if err := q.exec(ctx, `UPDATE runs SET steps = greatest(steps, $2) WHERE id = $1`, id, steps); err != nil {
			return err
		}
		return q.exec(ctx, `UPDATE runs r SET ring_at = $2::timestamptz + $3::interval WHERE id = $1 AND ended_at IS NULL AND NOT EXISTS (
			SELECT FROM run_steps s JOIN calls c ON c.key_id = r.key_id AND c.idempotency_key = s.call_key AND c.idempotency_key <> ''
			WHERE s.run_id = r.id AND s.status = 'waiting' AND c.ended_at IS NOT NULL)`, id, until, ringAgainAfter)
	})
}

// CloseRun says that a run which has ended needs its workflow no more, and wakes those who wait for it.
func (q *Queries) CloseRun(ctx context.Context, id string) error {
	return q.exec(ctx, `WITH unwatched AS (UPDATE run_steps SET status = 'running' WHERE run_id = $1 AND status = 'waiting'),
		closed AS (UPDATE runs SET ring_at = NULL WHERE id = $1 AND ended_at IS NOT NULL RETURNING id)
		SELECT pg_notify(`+callChannel+`, id) FROM closed`, id)
}

// RunFilter selects runs. Its empty fields select everything.
type RunFilter struct {
	Workflow, KeyID string
	Status          RunStatus

	// UserID selects a user's runs, and with them all runs of the workflows whose ids are in Owned.
	UserID string
	Owned  []string
}

// Runs returns up to limit of a workspace's runs older than the run before, newest first.
func (q *Queries) Runs(ctx context.Context, workspace string, f RunFilter, before string, limit int) ([]*Run, error) {
	var w where
	w.add("workspace = ?", workspace)
	w.given("workflow = ?", f.Workflow)
	w.given("key_id = ?", f.KeyID)
	w.given("status = ?", string(f.Status))
	w.given("id < ?", before)
	if f.UserID != "" {
		w.add("(user_id = ? OR workflow_id = ANY(?))", f.UserID, f.Owned)
	}
	sql, args := w.newest("id", limit)
	return all[Run](ctx, q, `SELECT `+runColumns+` FROM runs`+sql, args...)
}
