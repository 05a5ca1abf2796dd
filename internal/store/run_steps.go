package store

import (
	"context"
	"time"
)

// StepStatus is where a step stands: StepRunning, StepWaiting, or the final status of a call.
type StepStatus string

// The statuses that a step has without a call.
const (
	StepRunning   StepStatus = "running"
	StepWaiting   StepStatus = "waiting"
	StepSucceeded            = StepStatus(CallSucceeded)
	StepFailed               = StepStatus(CallFailed)
)

// Step is one visit of a run to a node, without its data.
type Step struct {
	RunID   string
	Path    string
	Node    string
	Status  StepStatus
	CallKey string

	// Next is the edge that a branch chose.
	Next    string
	Reason  string
	Message string

	// HasItems says that the items of a for-each have been stored.
	HasItems bool

	StartedAt time.Time
	EndedAt   *time.Time
}

const stepColumns = `run_id, path, node, status, call_key, next, reason, message, has_items, started_at, ended_at`

func (s *Step) place(what string) string { return s.RunID + " " + s.Path + " " + what }

// Steps returns all of a run's steps.
func (q *Queries) Steps(ctx context.Context, runID string) ([]*Step, error) {
	return all[Step](ctx, q, `SELECT `+stepColumns+` FROM run_steps WHERE run_id = $1`, runID)
}

// StepsAt returns those of a run's steps that have these paths.
func (q *Queries) StepsAt(ctx context.Context, runID string, paths []string) ([]*Step, error) {
	return all[Step](ctx, q, `SELECT step.* FROM unnest($2::text[]) wanted,
		LATERAL (SELECT `+stepColumns+` FROM run_steps WHERE run_id = $1 AND path = wanted OFFSET 0) step`, runID, paths)
}

// BeginStep stores a step, and returns the step as it was stored first.
// It returns ErrNotFound once the run has ended.
func (q *Queries) BeginStep(ctx context.Context, s *Step) (*Step, error) {
	return one[Step](ctx, q, `INSERT INTO run_steps (run_id, path, node, call_key)
		SELECT id, $2, $3, $4 FROM runs WHERE id = $1 AND ended_at IS NULL
		ON CONFLICT (run_id, path) DO UPDATE SET node = excluded.node RETURNING `+stepColumns,
		s.RunID, s.Path, s.Node, s.CallKey)
}

// EndStep stores how a step ended. It returns ErrNotFound if the step had ended already.
func (q *Queries) EndStep(ctx context.Context, s *Step, output []byte) (*Step, error) {
	return one[Step](ctx, q, `UPDATE run_steps SET status = $3, next = $4, reason = $5, message = $6, output = $7, ended_at = now()
		WHERE run_id = $1 AND path = $2 AND ended_at IS NULL RETURNING `+stepColumns,
		s.RunID, s.Path, s.Status, s.Next, s.Reason, storable(s.Message), q.box.Seal(s.place("output"), output))
}

// ParkStep marks a step as waiting, so that the end of its call rings the run.
func (q *Queries) ParkStep(ctx context.Context, s *Step) error {
	return q.exec(ctx, `UPDATE run_steps SET status = 'waiting' WHERE run_id = $1 AND path = $2 AND status = 'running'`, s.RunID, s.Path)
}

// SettledCall returns a call after any transaction that is changing it has ended.
func (q *Queries) SettledCall(ctx context.Context, id string) (*Call, error) {
	return one[Call](ctx, q, selectCalls+` WHERE id = $1 FOR SHARE`, id)
}

// StepOutput returns a step's output, or nil.
func (q *Queries) StepOutput(ctx context.Context, s *Step) ([]byte, error) {
	return q.unsealed(ctx, s.place("output"), `SELECT output FROM run_steps WHERE run_id = $1 AND path = $2`, s.RunID, s.Path)
}

// StepTally counts the steps of one node that have one status.
type StepTally struct {
	Node   string
	Status StepStatus
	Count  int
	Reason string
}

// StepTallies sums up a run's steps. One that a run's end left open has its call's status, or is cancelled.
func (q *Queries) StepTallies(ctx context.Context, r *Run) ([]*StepTally, error) {
	return all[StepTally](ctx, q, `SELECT node, count(*), max(reason) AS reason,
			CASE WHEN ended_at IS NOT NULL OR NOT $3 THEN status ELSE coalesce((
				SELECT status FROM calls WHERE key_id = $2 AND idempotency_key = call_key AND idempotency_key <> ''
					AND status NOT IN ('pending', 'approved')), 'cancelled') END AS status
		FROM run_steps WHERE run_id = $1 GROUP BY 1, 4`, r.ID, r.KeyID, r.EndedAt != nil)
}
