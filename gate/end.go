package gate

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// What becomes of a call when its gate ends without an approval, and when it is overdue.
var (
	endings = map[store.GateStatus]outcome{
		store.GateDenied:    {store.CallDenied, ReasonRejected, "A person refused this call. It did not run.", nil},
		store.GateExpired:   {store.CallExpired, ReasonExpired, "Nobody answered in time, so the call lapsed and did not run. Ask again if it is still needed.", nil},
		store.GateCancelled: {store.CallCancelled, ReasonCancelled, "The call was withdrawn. It did not run.", nil},
	}
	unclaimed = outcome{store.CallNotRun, ReasonUnclaimed, "The call was approved but could not be started within an hour. Ask again.", nil}
	abandoned = outcome{store.CallUnknown, ReasonLeaseExpired,
		"Holdpoint stopped while this call was under way. It may have run, and will not be sent again. Check before you ask again.", nil}
)

// endGate gives a locked call's pending gate the status in gate, and moves the call on accordingly.
// Resolution is nil when no person answered. It returns ErrGateEnded if the gate could not end that way.
func (s *Service) endGate(ctx context.Context, c *change, row *store.Call, gate *store.Gate, resolution *holdpointv1.Resolution) error {
	if err := c.closeGate(ctx, row, gate, resolution); err != nil {
		return err
	}
	s.metrics.waits.WithLabelValues(string(gate.Kind), string(gate.Status)).Observe(time.Since(gate.CreatedAt).Seconds())
	row.Note = gate.Note
	var due time.Duration
	switch {
	case row.InFlight():
		// The tool has started, so only its own answer can end the call.
		row.Status, row.Message, due = store.CallRunning, "", s.timing.Lease
	case gate.Status != store.GateApproved:
		end := endings[gate.Status]
		row.Status, row.Reason, row.Message = end.status, end.reason, end.message
	case isQuestion(row):
		row.Status, row.Reason, row.Message = store.CallSucceeded, string(policy.ReasonApproved), ""
	default:
		row.Status, row.Message, due = store.CallApproved, "The call has its answer and is about to be admitted again.", claimWithin
	}
	return c.update(ctx, row, due)
}

// closeGate ends a gate, journals that, and rings its workflow.
func (c *change) closeGate(ctx context.Context, row *store.Call, gate *store.Gate, resolution *holdpointv1.Resolution) error {
	if ended, err := c.EndGate(ctx, gate); !ended {
		if err == nil {
			err = ErrGateEnded
		}
		return err
	}
	if err := c.journalResolution(ctx, row, gate, resolution); err != nil {
		return err
	}
	return c.post(ctx, gate.ID, store.OutboxRing)
}

// journalResolution records an answer, or the lack of one. A vote short of the quorum leaves the gate pending.
func (c *change) journalResolution(ctx context.Context, row *store.Call, gate *store.Gate, resolution *holdpointv1.Resolution) error {
	shown, err := decode[card](gate.Card)
	if err != nil {
		return err
	}
	status := gate.Status
	if status == store.GateExpired {
		status = store.GateDenied
	}
	event := eventOf(row, journal.KindResolution, string(status), endings[gate.Status].reason)
	event.Rule, event.Tier, event.Behaviour, event.Resolution = gate.Rule, string(shown.Tier), string(shown.Behaviour), resolution
	return c.Journal(ctx, event)
}

// endCall gives a locked call its final status, and withdraws the form that it may still be waiting for.
func (c *change) endCall(ctx context.Context, row *store.Call, end outcome, event *holdpointv1.Event) error {
	if row.Status == store.CallPending {
		gate, err := c.Gate(ctx, row.GateID)
		if err != nil {
			return err
		}
		gate.Status = store.GateCancelled
		if err := c.closeGate(ctx, row, gate, nil); err != nil {
			return err
		}
	}
	row.Status, row.Reason, row.Message = end.status, end.reason, end.message
	if err := c.update(ctx, row, 0); err != nil {
		return err
	}
	if event == nil {
		event = eventOf(row, journal.KindOutcome, string(end.status), end.reason)
		event.Message = end.message
	}
	return c.Journal(ctx, event)
}

// endUnanswered expires or cancels the gate at which a locked call is pending.
func (s *Service) endUnanswered(ctx context.Context, c *change, row *store.Call, status store.GateStatus) error {
	gate, err := c.Gate(ctx, row.GateID)
	if err != nil {
		return err
	}
	gate.Status = status
	return s.endGate(ctx, c, row, gate, nil)
}
