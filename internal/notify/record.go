package notify

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

const (
	// The wait after a failure doubles from the first to the longest.
	firstRetry   = time.Second
	longestRetry = 5 * time.Minute
	doublings    = 9

	// giveUpAfter ends the retries of an update or a callback. Other notices are retried until their gate ends.
	giveUpAfter = 24 * time.Hour
)

var occasionWords = map[store.Occasion]string{
	store.OccasionWaiting: "The note", store.OccasionReminder: "The reminder", store.OccasionEscalation: "The escalation",
	store.OccasionEnded: "The update of the message", store.OccasionOutcome: "The outcome",
}

// record ends a turn in one transaction with its journal events, and returns the pause before the next.
func (s *Service) record(ctx context.Context, t *turn) (pause time.Duration, err error) {
	for _, n := range t.dropped {
		n.Status = store.NoticeDropped
	}
	var retryIn time.Duration
	var events []*holdpointv1.JournalRecord
	if len(t.carried) > 0 {
		pause, retryIn = t.settle()
		for _, n := range t.carried {
			events = append(events, s.store.Record(t.event(n), nil))
		}
	}
	return pause, s.store.Tx(ctx, func(q *store.Queries) error {
		if err := q.SettleNotices(ctx, t.dropped, 0, store.SlackMessage{}); err != nil {
			return err
		}
		if len(t.carried) > 0 {
			if err := q.SettleNotices(ctx, t.carried, retryIn, t.posted); err != nil {
				return err
			}
			if err := q.Append(ctx, events...); err != nil {
				return err
			}
			if err := q.SetHealth(ctx, t.destination); err != nil {
				return err
			}
		}
		return q.EndTurn(ctx, t.destination, pause)
	})
}

// settle counts the attempt on the destination and on the notices that it carried.
// It returns how long the destination rests, and how long notices that failed do.
func (t *turn) settle() (pause, retryIn time.Duration) {
	d, f, first := t.destination, t.failure, t.carried[0]
	if f != nil && d.Failures == 0 {
		slog.Warn("a notification failed", "gate", first.GateID, "medium", t.medium, "recipient", first.Recipient, "cause", f.cause)
	}
	count(d, f)
	if t.medium != Callback {
		pause = gap
	}
	if f == nil && t.medium != Callback && first.Occasion != store.OccasionEnded {
		if d.Streak++; d.Streak >= burst {
			pause = digestGap
		}
	}
	for _, n := range t.carried {
		n.Attempts++
		outlivesGate := n.Occasion == store.OccasionEnded || n.Occasion == store.OccasionOutcome
		switch {
		case f == nil:
			n.Status = store.NoticeSent
		case f.final, outlivesGate && time.Since(n.CreatedAt) > giveUpAfter:
			n.Status = store.NoticeFailed
		}
	}
	if f != nil {
		pause = max(pause, f.retryAfter)
	}
	// The newest notice sets the wait, so that it does not inherit the long one of those before it.
	return pause, min(firstRetry<<min(t.carried[len(t.carried)-1].Attempts-1, doublings), longestRetry)
}

func (t *turn) event(n *store.Notice) *holdpointv1.Event {
	g, what := t.gates[n.GateID], occasionWords[n.Occasion]
	event := &holdpointv1.Event{
		Workspace: g.Workspace, Kind: journal.KindNotification, Outcome: string(store.NoticeFailed), Reason: string(n.Occasion),
		User: g.Requester, Agent: g.Agent, Server: g.Server, Source: g.Source, Tool: g.RealTool, Rule: g.Rule,
		CallId: g.CallID, ApprovalId: g.ID, ThreadId: g.Outcome.ThreadID, RunId: g.Outcome.RunID,
		Delivery: &holdpointv1.Delivery{Medium: string(t.medium), Recipient: n.Recipient, Attempt: n.Attempts},
	}
	switch {
	case n.Status == store.NoticeQueued:
		event.Message = fmt.Sprintf("%s failed: %s. It will be tried again.", what, t.failure.cause)
	case n.Status == store.NoticeFailed:
		event.Message = fmt.Sprintf("%s failed: %s. It will not be tried again.", what, t.failure.cause)
	case len(t.carried) > 1:
		event.Outcome, event.Message = string(n.Status), fmt.Sprintf("%s went in a digest of %d.", what, len(t.carried))
	default:
		event.Outcome, event.Message = string(n.Status), what+" was sent."
	}
	return event
}
