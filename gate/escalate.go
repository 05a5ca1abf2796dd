package gate

import (
	"context"
	"strings"

	"github.com/holdpoint/holdpoint/internal/journal"
)

// Escalate lets the approvers of a hold's escalation decide its gate too. It changes nothing in a gate that
// has ended, has no escalation or has been escalated.
func (s *Service) Escalate(ctx context.Context, gateID string) error {
	g, err := s.load(ctx, gateID)
	if err != nil || g.card.Pause.Hold.Escalate == nil {
		return err
	}
	approvers := g.card.Pause.Hold.Escalate.Approvers
	return s.transact(ctx, func(ctx context.Context, c *change) error {
		_, call, err := c.LockGate(ctx, gateID)
		if err != nil {
			return err
		}
		if escalated, err := c.EscalateGate(ctx, gateID, approverLabels(approvers)); !escalated {
			return err
		}
		event := eventOf(call, journal.KindNotification, "escalated", "")
		event.Rule, event.Message = g.Rule, "Nobody has decided yet, so it is also put to "+strings.Join(approvers, ", ")+"."
		if err := c.Journal(ctx, event); err != nil {
			return err
		}
		return c.AnnounceCall(ctx, call.ID)
	})
}
