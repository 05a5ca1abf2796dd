package gate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// A call that people refused this often within refusalsLast is not put to them again until that has passed.
const (
	maxRefusals  = 3
	refusalsLast = 10 * time.Minute
)

// hold stores a new call with its first gate, its journal event and its outbox entry, all in one transaction.
func (s *Service) hold(ctx context.Context, a *admission) (*Call, error) {
	if s.journal.FailingFor() > 0 {
		return s.unrecorded(a, journal.ErrUnavailable)
	}
	gate, err := a.newGate(&s.store.Queries)
	if err != nil {
		return nil, err
	}
	var earlier *store.Call
	err = s.transact(ctx, func(ctx context.Context, c *change) (err error) {
		if err := c.LockHolds(ctx, a.row.KeyID); err != nil {
			return err
		}
		if earlier, err = a.findEarlier(ctx, c.Queries); earlier != nil || err != nil {
			return err
		}
		if err := a.checkPressure(ctx, c.Queries); err != nil || a.decision.Verdict == policy.Deny {
			return err
		}
		if err := c.PinPolicy(ctx, a.row.Workspace, a.caller.Workspace.Version); err != nil {
			return err
		}
		return s.openGate(ctx, c, a, gate, 0)
	})
	switch {
	case err != nil:
		return s.unstored(ctx, a, err)
	case earlier != nil:
		return s.repeated(ctx, earlier)
	case a.decision.Verdict == policy.Deny:
		return s.deny(ctx, a)
	}
	return s.presentDecided(a), nil
}

// checkPressure turns the hold into a denial when the key would flood the people who decide.
func (a *admission) checkPressure(ctx context.Context, q *store.Queries) error {
	limit := a.caller.Workspace.Settings.Doc.PendingLimit()
	pressure, err := q.HoldPressure(ctx, a.row.KeyID, limit, a.row.Fingerprint, refusalsLast)
	switch {
	case err != nil:
		return err
	case pressure.Pending >= limit:
		a.refuse(ReasonTooManyHolds, fmt.Sprintf(
			"This key already has %d calls waiting, which is the workspace's max_pending_per_key. Wait for them, or withdraw some.", limit))
	case pressure.Refused >= maxRefusals && a.row.RunID == "":
		a.refuse(ReasonTooManyHolds, fmt.Sprintf(
			"This same call was refused %d times in the last %.0f minutes. Do not ask again.", maxRefusals, refusalsLast.Minutes()))
	}
	return nil
}

// newGate prepares the gate that the decision asks for. It does no I/O.
func (a *admission) newGate(q *store.Queries) (*store.Gate, error) {
	d := &a.decision
	c := &card{Pause: *d.Pause, By: d.By, Message: d.Message, Justification: a.request.Justification, Changed: d.Changed}
	if a.tool != nil {
		c.Tier, c.Behaviour, c.Binding = a.tool.Tier(), a.tool.Behaviour(), a.binding(q)
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	gate := &store.Gate{
		ID: id.New("gate"), Workspace: a.row.Workspace, CallID: a.row.ID, Kind: c.kind(), Status: store.GatePending,
		Reason: string(d.Reason), Rule: d.By.String(), Subject: a.row.Agent + " " + a.row.ServedName,
		Audience: c.audience(a.row.Requester), Revision: a.row.Revision,
		CreatedAt: now, ExpiresAt: now.Add(d.Pause.Hold.Expires.Std()),
	}
	return gate, c.show(q, gate, d.Arguments)
}

// openGate makes the call wait at the gate. A call that is in flight keeps a lease meanwhile.
func (s *Service) openGate(ctx context.Context, c *change, a *admission, gate *store.Gate, lease time.Duration) error {
	row := &a.row
	row.Status, row.Reason, row.Message, row.Note = store.CallPending, gate.Reason, a.decision.Message, ""
	row.ApprovalID, row.GateID, row.ExpiresAt = cmp.Or(row.ApprovalID, gate.ID), gate.ID, &gate.ExpiresAt
	row.Repeatable = row.RunID == "" || row.IdempotencyKey == ""
	if err := a.save(ctx, c, lease); err != nil {
		return err
	}
	if err := c.InsertGate(ctx, gate, a.decision.Arguments); err != nil {
		return err
	}
	if err := c.Append(ctx, s.decisionRecord(a)); err != nil {
		return err
	}
	return c.post(ctx, gate.ID, store.OutboxStart)
}

// save writes the admission's row, which is due after due unless that is zero.
func (a *admission) save(ctx context.Context, c *change, due time.Duration) error {
	if a.isStored {
		return c.update(ctx, &a.row, due)
	}
	request, err := encode(&a.request)
	if err != nil {
		return err
	}
	a.takeFingerprint(c.Queries)
	if err := c.InsertCall(ctx, &a.row, request, due); err != nil || a.row.GateID == "" {
		return err
	}
	return c.AnnounceCall(ctx, a.row.ID)
}
