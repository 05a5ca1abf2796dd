package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// GateKind is what a gate waits for.
type GateKind string

// The kinds of gate.
const (
	GateApproval GateKind = "approval"
	GateAuth     GateKind = "auth"
	GateForm     GateKind = "form"
)

// GateStatus is where a gate stands. A form that was filled in and a credential that was connected are approved.
type GateStatus string

// The statuses of a gate.
const (
	GatePending   GateStatus = "pending"
	GateApproved  GateStatus = "approved"
	GateDenied    GateStatus = "denied"
	GateExpired   GateStatus = "expired"
	GateCancelled GateStatus = "cancelled"
)

// Gate is a wait for a person. Change it only while its call is locked.
type Gate struct {
	ID        string
	Workspace string
	CallID    string
	Kind      GateKind
	Status    GateStatus
	Reason    string
	Rule      string

	// Subject is equal for gates of one agent and tool.
	Subject string

	// Audience are the labels of those whose inbox shows the gate. It narrows a list and grants nothing.
	Audience  []string
	Escalated bool

	Revision int32
	Digest   []byte

	// Card is the JSON of what the gate shows and asks.
	Card []byte

	DecidedBy string
	Note      string
	CreatedAt time.Time
	ExpiresAt time.Time
	EndedAt   *time.Time

	// Overdue says, by the database's clock, that the gate is pending past its deadline.
	Overdue bool
}

const gateColumns = `id, workspace, call_id, kind, status, reason, rule, subject, audience, escalated, revision, digest,
	card, decided_by, note, created_at, expires_at, ended_at,
	status = 'pending' AND expires_at <= clock_timestamp() AS overdue`

const (
	selectGates = `SELECT ` + gateColumns + ` FROM gates`
	ofCall      = ` WHERE call_id = $1 ORDER BY id`
)

// InsertGate stores a pending gate with the arguments as they will be sent.
func (q *Queries) InsertGate(ctx context.Context, g *Gate, arguments []byte) error {
	return q.exec(ctx, `INSERT INTO gates
			(id, workspace, call_id, kind, status, reason, rule, subject, audience, revision, digest, card, arguments, created_at, expires_at)
		VALUES ($1, $2, $3, $4, 'pending', $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		g.ID, g.Workspace, g.CallID, g.Kind, g.Reason, g.Rule, g.Subject, g.Audience, g.Revision, g.Digest,
		q.box.Seal(g.ID+" card", g.Card), q.box.Seal(g.ID+" arguments", arguments), g.CreatedAt, g.ExpiresAt)
}

// ReviseGate stores a new revision of a pending gate. Nil arguments stay as they are.
func (q *Queries) ReviseGate(ctx context.Context, g *Gate, arguments []byte) error {
	return q.exec(ctx, `UPDATE gates SET revision = $2, digest = $3, card = $4, arguments = coalesce($5, arguments)
		WHERE id = $1 AND status = 'pending'`,
		g.ID, g.Revision, g.Digest, q.box.Seal(g.ID+" card", g.Card), q.box.Seal(g.ID+" arguments", arguments))
}

// EndGate gives a pending gate the status, decider and note in g, and reports whether it did.
// A person's answer counts only before the deadline, and expiry only after it.
// From here to the end of the transaction, SettledGate waits.
func (q *Queries) EndGate(ctx context.Context, g *Gate) (bool, error) {
	if err := q.advisoryLock(ctx, g.ID); err != nil {
		return false, err
	}
	return q.changed(ctx, `UPDATE gates SET status = $2, decided_by = $3, note = $4, ended_at = now()
		WHERE id = $1 AND status = 'pending' AND ($2 = 'cancelled' OR ($2 = 'expired') = (expires_at <= clock_timestamp()))`,
		g.ID, g.Status, g.DecidedBy, g.Note)
}

// EscalateGate widens a pending gate's audience, and reports whether the gate had yet to be escalated.
func (q *Queries) EscalateGate(ctx context.Context, id string, audience []string) (bool, error) {
	return q.changed(ctx, `UPDATE gates SET escalated = true, audience = audience || $2
		WHERE id = $1 AND status = 'pending' AND NOT escalated`, id, audience)
}

func (q *Queries) gates(ctx context.Context, condition string, args ...any) ([]*Gate, error) {
	return read(ctx, q, selectGates+condition, args, q.openedGates)
}

func (q *Queries) openedGates(rows pgx.Rows) ([]*Gate, error) {
	gates, err := allRows[Gate](rows)
	if err != nil {
		return nil, err
	}
	return q.openCards(gates)
}

func (q *Queries) openCards(gates []*Gate) (_ []*Gate, err error) {
	for _, g := range gates {
		if g.Card, err = q.box.Open(g.ID+" card", g.Card); err != nil {
			return nil, err
		}
	}
	return gates, nil
}

// askGate queues the reading of one gate.
func (q *Queries) askGate(ctx context.Context, id string) func() (*Gate, error) {
	return ask(ctx, q, selectGates+` WHERE id = $1`, []any{storable(id)}, func(rows pgx.Rows) (*Gate, error) {
		gate, err := firstRow[Gate](rows)
		if err == nil {
			_, err = q.openCards([]*Gate{gate})
		}
		return gate, err
	})
}

// Gate returns one gate.
func (q *Queries) Gate(ctx context.Context, id string) (*Gate, error) { return q.askGate(ctx, id)() }

// GateAndCall reads a gate and then its call, so the call is never behind the gate.
func (q *Queries) GateAndCall(ctx context.Context, gateID string) (*Gate, *Call, error) {
	q = q.together()
	answer := q.askGate(ctx, gateID)
	call, err := q.CallOfGate(ctx, gateID)
	if err != nil {
		return nil, nil, err
	}
	gate, err := answer()
	return gate, call, err
}

// SettledGate is GateAndCall once no transaction is in the middle of ending the gate.
func (q *Queries) SettledGate(ctx context.Context, gateID string) (*Gate, *Call, error) {
	q = q.together()
	if err := q.exec(ctx, `SELECT pg_advisory_xact_lock_shared(`+lockKey+`)`, storable(gateID)); err != nil {
		return nil, nil, err
	}
	return q.GateAndCall(ctx, gateID)
}

// LockGate is LockCall by one of the call's gates. It returns the gate as it stands under that lock.
func (q *Queries) LockGate(ctx context.Context, gateID string) (*Gate, *Call, error) {
	locked := ask(ctx, q, selectCallOfGate+callLock, []any{storable(gateID)}, firstRow[Call])
	gate, err := q.Gate(ctx, gateID)
	if err != nil {
		return nil, nil, err
	}
	call, err := locked()
	return gate, call, err
}

// GatesOfCall returns a call's gates, oldest first.
func (q *Queries) GatesOfCall(ctx context.Context, callID string) ([]*Gate, error) {
	return q.gates(ctx, ofCall, callID)
}

// GateArguments returns the arguments of a gate's current revision, unredacted.
func (q *Queries) GateArguments(ctx context.Context, id string) ([]byte, error) {
	return q.unsealed(ctx, id+" arguments", `SELECT arguments FROM gates WHERE id = $1`, id)
}

// OverdueGates returns the ids of pending gates past their deadline.
func (q *Queries) OverdueGates(ctx context.Context, limit int) ([]string, error) {
	return scalars[string](ctx, q, `SELECT id FROM gates WHERE status = 'pending' AND expires_at < now() LIMIT $1`, limit)
}

// CallsByID returns the calls that have these ids.
func (q *Queries) CallsByID(ctx context.Context, ids []string) ([]*Call, error) {
	return all[Call](ctx, q, selectCalls+` WHERE id = ANY($1)`, ids)
}
