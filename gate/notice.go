package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/notify/notice"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// occasions returns those on which a gate's workflow has somebody to tell. It does no I/O.
func (s *Service) occasions(g *loaded) (occasions []holdpointv1.Occasion) {
	w := s.policy.Workspace(g.Workspace)
	if w == nil {
		return nil
	}
	targets := notice.Targets(w, s.senders, g.call.Source, g.call.Server)
	if len(targets) > 0 || s.senders.Mail && len(g.named()) > 0 {
		occasions = append(occasions, holdpointv1.Occasion_OCCASION_WAITING)
	}
	if s.senders.Slack && slices.ContainsFunc(targets, func(t notice.Target) bool { return t.SlackChannel != "" || t.SlackApprovers }) {
		occasions = append(occasions, holdpointv1.Occasion_OCCASION_ENDED)
	}
	if agent := w.Agents[g.call.Agent]; agent != nil && agent.Doc.Callback.URL != "" {
		occasions = append(occasions, holdpointv1.Occasion_OCCASION_OUTCOME)
	}
	return occasions
}

// named returns the approver entries of a hold, or the requester where nobody else can answer.
func (g *loaded) named() []string {
	if g.Kind != store.GateApproval {
		return []string{g.call.Requester}
	}
	return g.card.Pause.Hold.Approvers
}

// Notices returns, by id, what a notification may say of each of the gates that still exists.
func (s *Service) Notices(ctx context.Context, gateIDs ...string) (map[string]*notice.Gate, error) {
	gates, err := s.store.GatesByID(ctx, gateIDs)
	if err != nil {
		return nil, err
	}
	callIDs := make([]string, len(gates))
	for i, gate := range gates {
		callIDs[i] = gate.CallID
	}
	rows, err := s.store.CallsByID(ctx, callIDs)
	if err != nil {
		return nil, err
	}
	calls := make(map[string]*store.Call, len(rows))
	for _, row := range rows {
		calls[row.ID] = row
	}
	notices := make(map[string]*notice.Gate, len(gates))
	for _, gate := range gates {
		c, err := decode[card](gate.Card)
		if err != nil {
			return nil, err
		}
		if w, call := s.policy.Workspace(gate.Workspace), calls[gate.CallID]; w != nil && call != nil {
			notices[gate.ID] = s.notice(w, &loaded{gate, c, call})
		}
	}
	return notices, nil
}

func (s *Service) notice(w *snapshot.Workspace, g *loaded) *notice.Gate {
	call, hold := g.call, g.card.Pause.Hold
	n := &notice.Gate{
		ID: g.ID, Kind: g.Kind, URL: s.ApprovalURL(g.ID), CallID: call.ID, Workspace: g.Workspace,
		Tool: call.ServedName, RealTool: call.Tool, Source: call.Source, Server: call.Server, Agent: call.Agent, Requester: call.Requester,
		Reason: g.Reason, Rule: g.Rule, ExpiresAt: g.ExpiresAt.UTC(), Status: g.Status, DecidedBy: g.DecidedBy,
		Outcome: notice.Outcome{
			CallID: call.ID, ApprovalID: call.ApprovalID, ThreadID: call.ThreadID, RunID: call.RunID, Status: shownStatus(call.Status),
		},
	}
	if g.Overdue {
		n.Status = store.GateExpired
	}
	// A form's question and an Approval node's message are made at run time, and can hold values.
	if g.card.Pause.Cause == policy.CauseRule && !isQuestion(call) {
		n.Message = hold.Message
	}
	deciders := g.card.deciders(w, g.Gate, call)
	var users []*policy.User
	for _, user := range w.Users {
		if policy.MayDecide(w.Policy, deciders, user.Policy, policy.ChannelPortal) == nil {
			users, n.Deciders = append(users, user.Policy), append(n.Deciders, user.Policy.Email)
			n.InSlack = policy.MayDecide(w.Policy, deciders, user.Policy, policy.ChannelSlack) == nil
		}
	}
	if g.Escalated && hold.Escalate != nil {
		n.Escalated = addresses(w, users, hold.Escalate.Approvers)
	}
	n.Named = append(addresses(w, users, g.named()), n.Escalated...)
	return n
}

// addresses returns the deciders whom the entries name, and the named addresses that have yet to become users.
func addresses(w *snapshot.Workspace, deciders []*policy.User, entries []string) (emails []string) {
	for _, user := range deciders {
		if slices.ContainsFunc(entries, user.Named) {
			emails = append(emails, user.Email)
		}
	}
	for _, entry := range approverLabels(entries) {
		if w.Users[entry] == nil && !strings.HasPrefix(entry, "group:") {
			emails = append(emails, entry)
		}
	}
	return emails
}
