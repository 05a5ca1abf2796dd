package activities

import (
	"context"

	"github.com/holdpoint/holdpoint/internal/notify"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

var occasions = map[holdpointv1.Occasion]store.Occasion{
	holdpointv1.Occasion_OCCASION_WAITING:    store.OccasionWaiting,
	holdpointv1.Occasion_OCCASION_REMINDER:   store.OccasionReminder,
	holdpointv1.Occasion_OCCASION_ESCALATION: store.OccasionEscalation,
	holdpointv1.Occasion_OCCASION_ENDED:      store.OccasionEnded,
	holdpointv1.Occasion_OCCASION_OUTCOME:    store.OccasionOutcome,
}

// Notices are the activities that tell people and agents about a gate.
type Notices struct {
	Service *notify.Service
}

// Notify queues an occasion's notices and sends those whose turn it is. It fails only if they cannot be queued.
func (a *Notices) Notify(ctx context.Context, input *holdpointv1.NotifyInput) error {
	defer Heartbeat(ctx)()
	return ForHistory(ctx, a.Service.Notify(ctx, input.GetGateId(), occasions[input.GetOccasion()]))
}

// EscalateGate lets the approvers of a hold's escalation decide the gate too.
func (a *Gates) EscalateGate(ctx context.Context, ref *holdpointv1.GateRef) error {
	return ForHistory(ctx, a.Service.Escalate(ctx, ref.GetGateId()))
}
