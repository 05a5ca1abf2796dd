package gate

import (
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// recordAllowed journals a call that is allowed and not stored, and reports whether it may now be sent.
// While the journal cannot be written, read calls go on, act calls go on for a while, and privileged calls stop.
func (s *Service) recordAllowed(a *admission) bool {
	record, tier := s.decisionRecord(a), a.tool.Tier()
	if tier == policy.TierRead {
		s.journal.Add(record)
		return true
	}
	if s.journal.Commit(record) == nil {
		return true
	}
	// A replica with nothing to write learns of the outage only when it next asks for its policy.
	outage := max(s.journal.FailingFor(), a.caller.Workspace.Unconfirmed())
	return tier == policy.TierAct && outage < s.timing.ActGrace && s.journal.Spool(record) == nil
}

// eventOf starts an event about a call.
func eventOf(call *store.Call, kind, outcome, reason string) *holdpointv1.Event {
	return &holdpointv1.Event{
		Workspace: call.Workspace, Kind: kind, Outcome: outcome, Reason: reason,
		User: call.Requester, Agent: call.Agent, KeyId: call.KeyID, Channel: call.Door,
		Server: call.Server, Source: call.Source, Tool: call.Tool,
		CallId: call.ID, ApprovalId: call.GateID, ThreadId: call.ThreadID, RunId: call.RunID,
	}
}

// event is eventOf with what the admission knows about the tool.
func (a *admission) event(kind, outcome, reason, message string) *holdpointv1.Event {
	event := eventOf(&a.row, kind, outcome, reason)
	event.Message = message
	if a.tool != nil {
		event.Tier, event.Behaviour = string(a.tool.Tier()), string(a.tool.Behaviour())
	}
	return event
}

func (a *admission) outcomeEvent(end outcome) *holdpointv1.Event {
	return a.event(journal.KindOutcome, string(end.status), end.reason, end.message)
}

func (s *Service) decisionRecord(a *admission) *holdpointv1.JournalRecord {
	d := &a.decision
	event := a.event(journal.KindDecision, string(d.Verdict), string(d.Reason), d.Message)
	event.Rule, event.Readmitted = d.By.String(), a.isStored
	if d.Unenforced != nil {
		event.Unenforced = string(d.Unenforced.Verdict) + " " + string(d.Unenforced.Reason)
	}
	var arguments []byte
	if a.caller != nil && a.caller.Workspace.Settings.Doc.KeepArguments && !a.isStored {
		arguments = orEmpty(a.request.Arguments)
	}
	return s.store.Record(event, arguments)
}
