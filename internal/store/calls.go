package store

import (
	"context"
	"time"
)

// CallStatus is where a call stands.
type CallStatus string

// The statuses of a call. Callers never see CallApproved: to them the call is pending until it is claimed.
const (
	CallPending   CallStatus = "pending"
	CallApproved  CallStatus = "approved"
	CallRunning   CallStatus = "running"
	CallSucceeded CallStatus = "succeeded"
	CallFailed    CallStatus = "failed"
	CallDenied    CallStatus = "denied"
	CallExpired   CallStatus = "expired"
	CallCancelled CallStatus = "cancelled"
	CallNotRun    CallStatus = "not_run"
	CallUnknown   CallStatus = "unknown"
)

// Final reports whether the call has ended.
func (s CallStatus) Final() bool { return s != CallPending && s != CallApproved && s != CallRunning }

// RepeatWindow is how long after its end a held call that was never read still answers a repeat.
const RepeatWindow = 15 * time.Minute

// Call is a stored call, without its request and result.
type Call struct {
	ID             string
	Workspace      string
	KeyID          string
	UserID         string
	Requester      string
	Agent          string
	Server         string
	ServedName     string
	Source         string
	Tool           string
	Door           string
	ThreadID       string
	RunID          string
	IdempotencyKey string

	// Fingerprint is equal for calls of one key with the same server, tool, thread and arguments.
	Fingerprint []byte

	// Repeatable says that the call was held and that its final status has not been delivered.
	Repeatable bool

	Status   CallStatus
	Reason   string
	Message  string
	Note     string
	Revision int32
	Edited   []string

	// Counted are the rate limits that have counted this call.
	Counted []string

	// ApprovalID is the call's first gate. GateID is its latest, which lapses at ExpiresAt.
	ApprovalID string
	GateID     string
	ExpiresAt  *time.Time

	DueAt     *time.Time
	CreatedAt time.Time
	EndedAt   *time.Time

	// Overdue says that, by the database's clock, the call was past DueAt when it was read.
	Overdue bool
}

// InFlight reports whether the call has been sent and its sender still holds the lease.
// Such a call is pending while the tool waits for a form.
func (c *Call) InFlight() bool { return c.DueAt != nil && c.Status != CallApproved }

const selectCalls = `SELECT id, workspace, key_id, user_id, requester, agent, server, served_name, source, tool, door,
	thread_id, run_id, idempotency_key, fingerprint, repeatable, status, reason, message, note, revision, edited, counted,
	approval_id, gate_id, expires_at, due_at, created_at, ended_at,
	coalesce(due_at < clock_timestamp(), false) AS overdue FROM calls`

const (
	selectCallOfGate = selectCalls + ` WHERE id = (SELECT call_id FROM gates WHERE id = $1)`
	callLock         = ` FOR NO KEY UPDATE`
)

// InsertCall stores a new call. A second call under one idempotency key is refused: see IsDuplicate.
func (q *Queries) InsertCall(ctx context.Context, c *Call, request []byte, due time.Duration) error {
	return q.exec(ctx, `INSERT INTO calls (id, workspace, key_id, user_id, requester, agent, server, served_name, source, tool,
			door, thread_id, run_id, idempotency_key, fingerprint, repeatable, status, reason, message, note, revision, counted,
			approval_id, gate_id, expires_at, request, due_at, ended_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, '', $20, $21, $22, $23, $24, $25,
			now() + nullif($26::interval, '0'), CASE WHEN $27 THEN now() END)`,
		c.ID, c.Workspace, c.KeyID, c.UserID, c.Requester, c.Agent, c.Server, c.ServedName, c.Source, c.Tool,
		c.Door, c.ThreadID, c.RunID, c.IdempotencyKey, c.Fingerprint, c.Repeatable, c.Status, c.Reason, storable(c.Message), c.Revision, c.Counted,
		c.ApprovalID, c.GateID, c.ExpiresAt, q.box.Seal(c.ID+" request", request), due, c.Status.Final())
}

// UpdateCall writes the state of a call that this transaction has locked, and wakes those who wait for it.
// The call is due after due, or never if that is zero.
func (q *Queries) UpdateCall(ctx context.Context, c *Call, due time.Duration) error {
	return q.exec(ctx, `WITH updated AS (
			UPDATE calls SET repeatable = $2, status = $3, reason = $4, message = $5, note = $6, revision = $7, edited = $8,
				counted = $9, approval_id = $10, gate_id = $11, expires_at = $12,
				due_at = now() + nullif($13::interval, '0'), ended_at = CASE WHEN $14 THEN now() END
			WHERE id = $1 RETURNING id)
		SELECT pg_notify(`+callChannel+`, id) FROM updated`,
		c.ID, c.Repeatable, c.Status, c.Reason, storable(c.Message), c.Note, c.Revision, c.Edited,
		c.Counted, c.ApprovalID, c.GateID, c.ExpiresAt, due, c.Status.Final())
}

// Call returns one call.
func (q *Queries) Call(ctx context.Context, id string) (*Call, error) {
	return one[Call](ctx, q, selectCalls+` WHERE id = $1`, storable(id))
}

// LockCall returns a call and keeps everyone else from changing it or its gates until the transaction ends.
func (q *Queries) LockCall(ctx context.Context, id string) (*Call, error) {
	return one[Call](ctx, q, selectCalls+` WHERE id = $1`+callLock, storable(id))
}

// CallOfGate returns the call that a gate was opened for.
func (q *Queries) CallOfGate(ctx context.Context, gateID string) (*Call, error) {
	return one[Call](ctx, q, selectCallOfGate, storable(gateID))
}

// CallByIdempotencyKey returns the call that the key named so.
func (q *Queries) CallByIdempotencyKey(ctx context.Context, keyID, idempotencyKey string) (*Call, error) {
	return one[Call](ctx, q, selectCalls+` WHERE key_id = $1 AND idempotency_key = $2 AND idempotency_key <> ''`, keyID, idempotencyKey)
}

// RepeatedCall returns the held call that a call with this fingerprint repeats.
func (q *Queries) RepeatedCall(ctx context.Context, fingerprint []byte) (*Call, error) {
	return one[Call](ctx, q, selectCalls+` WHERE fingerprint = $1 AND repeatable
		AND (ended_at IS NULL OR ended_at > now() - $2::interval) ORDER BY id DESC LIMIT 1`, fingerprint, RepeatWindow)
}

// LatestLike returns the id of the newest call with this fingerprint, or nothing.
func (q *Queries) LatestLike(ctx context.Context, fingerprint []byte) (string, error) {
	return scalar[string](ctx, q, `SELECT coalesce(max(id), '') FROM (SELECT id FROM calls WHERE fingerprint = $1
		ORDER BY id DESC LIMIT 1) latest`, fingerprint)
}

// MarkDelivered ends the matching of repeats to a call that has ended.
func (q *Queries) MarkDelivered(ctx context.Context, id string) error {
	return q.exec(ctx, `UPDATE calls SET repeatable = false WHERE id = $1 AND ended_at IS NOT NULL`, id)
}

// Repeatable names a key and a tool that have a held call which a repeat would match.
type Repeatable struct {
	KeyID      string
	ServedName string
}

// Repeatables lists them for a workspace.
func (q *Queries) Repeatables(ctx context.Context, workspace string) ([]*Repeatable, error) {
	return all[Repeatable](ctx, q, `SELECT DISTINCT key_id, served_name FROM calls
		WHERE workspace = $1 AND repeatable AND (ended_at IS NULL OR ended_at > now() - $2::interval)`, workspace, RepeatWindow)
}

// CallRequest returns what the caller sent, as edited since.
func (q *Queries) CallRequest(ctx context.Context, id string) ([]byte, error) {
	return q.unsealed(ctx, id+" request", `SELECT request FROM calls WHERE id = $1`, id)
}

// RequestAndGates is CallRequest and GatesOfCall in one round trip.
func (q *Queries) RequestAndGates(ctx context.Context, id string) ([]byte, []*Gate, error) {
	q = q.together()
	answer := ask(ctx, q, selectGates+ofCall, []any{id}, q.openedGates)
	request, err := q.CallRequest(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	gates, err := answer()
	return request, gates, err
}

// SetCallRequest replaces a call's request.
func (q *Queries) SetCallRequest(ctx context.Context, id string, request []byte) error {
	return q.exec(ctx, `UPDATE calls SET request = $2 WHERE id = $1`, id, q.box.Seal(id+" request", request))
}

// CallResult returns a call's result, or nil.
func (q *Queries) CallResult(ctx context.Context, id string) ([]byte, error) {
	return q.unsealed(ctx, id+" result", `SELECT result FROM calls WHERE id = $1`, id)
}

// SetCallResult stores it.
func (q *Queries) SetCallResult(ctx context.Context, id string, result []byte) error {
	return q.exec(ctx, `UPDATE calls SET result = $2 WHERE id = $1`, id, q.box.Seal(id+" result", result))
}

// RenewLease extends the lease of a call in flight.
func (q *Queries) RenewLease(ctx context.Context, id string, lease time.Duration) error {
	return q.exec(ctx, `UPDATE calls SET due_at = now() + $2::interval WHERE id = $1 AND due_at IS NOT NULL`, id, lease)
}

// OverdueCalls returns the ids of calls whose lease has run out or whose approval was never claimed.
func (q *Queries) OverdueCalls(ctx context.Context, limit int) ([]string, error) {
	return scalars[string](ctx, q, `SELECT id FROM calls WHERE due_at < now() LIMIT $1`, limit)
}

// CallFilter selects stored calls. Its empty fields select everything.
type CallFilter struct {
	KeyID, ThreadID, RunID string
	Status                 CallStatus
}

// Calls returns up to limit of a workspace's calls older than the call before, newest first.
func (q *Queries) Calls(ctx context.Context, workspace string, f CallFilter, before string, limit int) ([]*Call, error) {
	var w where
	w.add("workspace = ?", workspace)
	w.given("key_id = ?", f.KeyID)
	w.given("thread_id = ?", f.ThreadID)
	w.given("run_id = ?", f.RunID)
	w.given("id < ?", before)
	if f.Status == CallPending {
		w.add("status IN ('pending', 'approved')")
	} else {
		w.given("status = ?", string(f.Status))
	}
	page, args := w.newest("id", limit)
	return all[Call](ctx, q, selectCalls+page, args...)
}

// HoldPressure is what a key already has waiting or lately refused.
type HoldPressure struct {
	Pending int
	Refused int
}

// LockHolds makes a key's holds open one at a time, so that repeats and limits are exact.
func (q *Queries) LockHolds(ctx context.Context, keyID string) error {
	return q.advisoryLock(ctx, "holds "+keyID)
}

// HoldPressure counts a key's pending calls, up to most, and the refusals of one call within a period.
func (q *Queries) HoldPressure(ctx context.Context, keyID string, most int, fingerprint []byte, within time.Duration) (*HoldPressure, error) {
	return one[HoldPressure](ctx, q, `SELECT
		(SELECT count(*) FROM (SELECT FROM calls WHERE key_id = $1 AND status = 'pending' LIMIT $2) p) AS pending,
		(SELECT count(*) FROM calls WHERE fingerprint = $3 AND reason = 'rejected' AND ended_at > now() - $4::interval) AS refused`,
		keyID, most, fingerprint, within)
}
