package gate

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

func (a *admission) refuse(reason policy.Reason, message string) {
	a.decision = policy.Decision{Verdict: policy.Deny, Reason: reason, Message: message}
}

// unknownTool answers a call to a tool that is not served. What would refuse any tool of that name still
// does, so a key learns nothing about tools outside it.
func (s *Service) unknownTool(ctx context.Context, a *admission) (*Call, error) {
	a.row.Server, a.row.ServedName = journal.Name(a.row.Server), journal.Name(a.row.ServedName)
	source, tool, prefixed := strings.Cut(a.row.ServedName, snapshot.Separator)
	if !prefixed {
		source, tool = "", source
	}
	a.row.Source, a.row.Tool = source, tool

	missing := fault.New(fault.NotFound, "server_not_found", "There is no server %q.", a.row.Server)
	server := &policy.Server{Name: a.row.Server}
	if a.server != nil {
		missing, server = fault.New(fault.NotFound, ReasonToolNotFound, "Server %q has no tool %q.", a.row.Server, a.row.ServedName), a.server.Policy
	}
	a.decision = policy.Evaluate(&policy.Call{
		Workspace: a.caller.Workspace.Policy, User: a.caller.User.Policy, Agent: a.caller.Agent.Policy, Key: a.caller.Key,
		Server: server, Source: &policy.Source{Name: source},
		Tool: &policy.Tool{Name: tool, Served: a.row.ServedName, Behaviour: policy.BehaviourRead, Tier: policy.TierRead},
	}, policy.Facts{Offline: true})
	switch a.decision.Reason {
	case policy.ReasonHardline, policy.ReasonFrozen, policy.ReasonAuthorityDenied, policy.ReasonOutsideKey:
		return s.deny(ctx, a)
	default:
		a.refuse(policy.Reason(missing.Code), missing.Message)
		s.journal.Add(s.decisionRecord(a))
		return nil, missing
	}
}

// deny records a denial and returns it. The denial stands even if it cannot be recorded yet.
func (s *Service) deny(ctx context.Context, a *admission) (*Call, error) {
	a.row.Status, a.row.Reason, a.row.Message = store.CallDenied, string(a.decision.Reason), a.decision.Message
	record := s.decisionRecord(a)
	err := journal.ErrUnavailable
	if !a.mustStore() {
		err = s.journal.Commit(record)
	} else if s.journal.FailingFor() == 0 {
		err = s.transact(ctx, func(ctx context.Context, c *change) error {
			if err := c.InsertCall(ctx, &a.row, nil, 0); err != nil {
				return err
			}
			return c.Append(ctx, record)
		})
	}
	if store.IsDuplicate(err) {
		return s.earlierCall(ctx, a)
	}
	if err != nil {
		_ = s.journal.Spool(record)
	}
	return s.presentDecided(a), nil
}

// presentDecided returns a call that was just held or denied, with the words that only its caller may read.
func (s *Service) presentDecided(a *admission) *Call {
	call := s.present(&a.row)
	if a.decision.Detail != "" {
		call.Message += " " + a.decision.Detail
	}
	return call
}

// unstored answers a new call whose transaction failed: with its twin, if that was stored first.
func (s *Service) unstored(ctx context.Context, a *admission, cause error) (*Call, error) {
	if store.IsDuplicate(cause) {
		return s.earlierCall(ctx, a)
	}
	return s.unrecorded(a, cause)
}

// unrecorded denies a call that needed the database when the database failed it. Faults and a change of policy
// pass through, and a commit that may have happened is not reported as a denial.
func (s *Service) unrecorded(a *admission, cause error) (*Call, error) {
	switch {
	case errors.Is(cause, store.ErrPolicyMoved), errors.Is(cause, context.Canceled), fault.KindOf(cause) != 0:
		return nil, cause
	case errors.Is(cause, store.ErrCommitLost):
		return nil, errUnsure
	case !errors.Is(cause, journal.ErrUnavailable):
		slog.Error("a call could not be recorded", "call", a.row.ID, "error", cause)
	}
	a.refuse(ReasonAuditUnavailable, "Holdpoint cannot reach its records, so this request ran nothing. "+
		"If you sent the same call before, that one may have run or be waiting: send it again later, unchanged, with the same Idempotency-Key.")
	a.row.ApprovalID, a.row.GateID, a.row.ExpiresAt = "", "", nil
	a.row.Status, a.row.Reason, a.row.Message = store.CallDenied, ReasonAuditUnavailable, a.decision.Message
	s.journal.Add(s.decisionRecord(a))
	return s.present(&a.row), nil
}
