package gate

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

var (
	protoKinds = map[store.GateKind]holdpointv1.GateKind{
		store.GateApproval: holdpointv1.GateKind_GATE_KIND_APPROVAL,
		store.GateAuth:     holdpointv1.GateKind_GATE_KIND_AUTH,
		store.GateForm:     holdpointv1.GateKind_GATE_KIND_FORM,
	}
	protoStatuses = map[store.GateStatus]holdpointv1.GateStatus{
		store.GatePending:   holdpointv1.GateStatus_GATE_STATUS_PENDING,
		store.GateApproved:  holdpointv1.GateStatus_GATE_STATUS_APPROVED,
		store.GateDenied:    holdpointv1.GateStatus_GATE_STATUS_DENIED,
		store.GateExpired:   holdpointv1.GateStatus_GATE_STATUS_EXPIRED,
		store.GateCancelled: holdpointv1.GateStatus_GATE_STATUS_CANCELLED,
	}
)

// loaded is a gate with its card and its call.
type loaded struct {
	*store.Gate
	card *card
	call *store.Call
}

func (s *Service) load(ctx context.Context, gateID string) (*loaded, error) {
	return withCard(s.store.GateAndCall(ctx, gateID))
}

func withCard(gate *store.Gate, call *store.Call, err error) (*loaded, error) {
	if err != nil {
		return nil, orNotFound(err, ErrGateNotFound)
	}
	c, err := decode[card](gate.Card)
	return &loaded{gate, c, call}, err
}

// WorkflowInput returns what a gate's workflow starts with.
func (s *Service) WorkflowInput(ctx context.Context, gateID string) (*holdpointv1.GateInput, error) {
	g, err := s.load(ctx, gateID)
	if err != nil {
		return nil, err
	}
	input := &holdpointv1.GateInput{
		GateId: g.ID, CallId: g.CallID, Workspace: g.Workspace, Kind: protoKinds[g.Kind], Tool: g.call.ServedName, Agent: g.call.Agent,
		Reason: g.Reason, Rule: g.Rule, ExpiresAt: timestamppb.New(g.ExpiresAt), Occasions: s.occasions(g),
	}
	hold := g.card.Pause.Hold
	if hold.RemindAfter > 0 {
		input.RemindAt = timestamppb.New(g.CreatedAt.Add(hold.RemindAfter.Std()))
	}
	if hold.Escalate != nil {
		input.EscalateAt = timestamppb.New(g.CreatedAt.Add(hold.Escalate.After.Std()))
	}
	return input, nil
}

// State returns where a gate and its call stand, after expiring the gate if its deadline has passed.
// It waits for an answer that is being committed, whose ring may have come first.
func (s *Service) State(ctx context.Context, gateID string) (*holdpointv1.GateState, error) {
	g, err := withCard(s.store.SettledGate(ctx, gateID))
	if err == nil && g.Overdue {
		if err = s.expire(ctx, gateID); err == nil {
			g, err = s.load(ctx, gateID)
		}
	}
	if err != nil {
		return nil, err
	}
	state := &holdpointv1.GateState{
		Status: protoStatuses[g.Status], DecidedBy: g.DecidedBy, CallStatus: string(g.call.Status), CallReason: g.call.Reason,
	}
	if g.call.GateID != g.ID {
		state.CallStatus = string(store.CallPending)
	}
	return state, nil
}
