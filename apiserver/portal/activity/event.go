package activity

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// event is a row of the journal with the words that pages use for it.
type event struct{ *holdpointv1.Event }

func (e event) at() time.Time { return id.Time(e.Id) }

func (e event) isHold() bool {
	return e.Kind == journal.KindDecision && e.Outcome == string(policy.Held)
}

// endsGate reports whether the event is a gate's last answer, or its expiry or withdrawal.
func (e event) endsGate() bool {
	return e.Kind == journal.KindResolution && e.Outcome != string(store.GatePending)
}

func (e event) lapsed() bool {
	return e.Kind == journal.KindResolution && e.Reason == gate.ReasonExpired
}

// subject names what the event is about.
func (e event) subject() string {
	switch m := e.GetManagement(); {
	case m == nil:
		return cmp.Or(e.Tool, "A call")
	case m.Resource == "session":
		return strings.TrimSuffix("Session, by "+strings.ToLower(ui.Words(m.Name)), ", by ")
	case e.Kind == journal.KindRefusal:
		return m.Action + " " + cmp.Or(m.Name, m.Resource)
	default:
		return strings.TrimSuffix(ui.Words(m.Resource)+": "+m.Name, ": ")
	}
}

// badge names what happened.
func (e event) badge() (ui.Tone, string) {
	switch {
	case e.lapsed():
		return ui.Wording(store.GateExpired)
	case e.Kind == journal.KindResolution && !e.endsGate():
		return ui.Info, "One approval"
	case e.Kind == journal.KindRefusal:
		return ui.Danger, "Refused"
	case e.Kind == journal.KindChange:
		return ui.Neutral, ui.Words(e.Outcome)
	case e.Kind == journal.KindNotification && e.Outcome == string(store.NoticeFailed):
		return ui.Danger, "Notice failed"
	case e.Kind == journal.KindNotification:
		return ui.Neutral, "Notice " + strings.ToLower(ui.Words(e.Outcome))
	case e.Kind == journal.KindOutcome && e.Outcome == string(store.CallSucceeded):
		return ui.Good, "Ran"
	}
	return ui.Wording(e.Outcome)
}

// sentence says why, or by whom.
func (e event) sentence() string {
	switch r, d := e.GetResolution(), e.GetDelivery(); {
	case r != nil:
		return answered(r)
	case e.lapsed():
		return "Nobody answered in time"
	case d != nil:
		return strings.TrimSpace(fmt.Sprintf("%s, attempt %d. %s", addressed(d), d.Attempt, e.Message))
	case e.Kind == journal.KindChange:
		return cmp.Or(ui.Capital(strings.Join(e.GetManagement().GetFields(), ", ")), e.Message)
	case e.Kind == journal.KindOutcome && e.Outcome == string(store.CallSucceeded):
		return e.Message
	case e.Kind == journal.KindDecision && e.Readmitted && e.Outcome == string(policy.Allow):
		return "Admitted again after its answer"
	case e.Reason == string(policy.ReasonRuleHold), e.Reason == string(policy.ReasonRuleDenied) && e.Kind == journal.KindDecision:
		return "By " + e.Rule
	case e.Kind == journal.KindDecision && e.Rule != "":
		return ui.Words(e.Reason) + ": " + e.Rule
	}
	return cmp.Or(e.Message, ui.Words(e.Reason))
}

// addressed says where a notice went. The name of a webhook or a callback already holds its medium.
func addressed(d *holdpointv1.Delivery) string {
	if strings.HasPrefix(d.Recipient, "the ") {
		return "To " + d.Recipient
	}
	return ui.Words(d.Medium) + " to " + cmp.Or(d.Recipient, "its target")
}

var channelWords = map[string]string{"portal": "in the portal", "slack": "in Slack", "api": "through the API", "cli": "on the command line"}

func answered(r *holdpointv1.Resolution) string {
	text := "By " + r.DecidedBy + " " + cmp.Or(channelWords[r.Channel], "through "+r.Channel)
	switch policy.Scope(r.Scope) {
	case policy.ScopeThread:
		text += ", for the thread"
	case policy.ScopeAlways:
		text += ", for always"
	}
	if len(r.Edited) > 0 {
		text += ", after editing " + strings.Join(r.Edited, ", ")
	}
	return text
}

// story is the events of one call, oldest first.
type story []event

// answers returns the events that people's answers to one gate, or the lack of any, left.
func (s story) answers(gateID string) (answers []event) {
	for _, e := range s {
		if e.Kind == journal.KindResolution && e.ApprovalId == gateID {
			answers = append(answers, e)
		}
	}
	return answers
}

// fate says where the call stands.
func (s story) fate() (tone ui.Tone, label string) {
	var ended bool
	for _, e := range s {
		switch {
		case e.Kind == journal.KindOutcome:
			// A late result replaces unknown, but nothing else replaces an outcome.
			tone, label = e.badge()
			if ended = true; e.Outcome == string(store.CallFailed) {
				label = "Ran and failed"
			}
		case ended:
		case e.isHold():
			tone, label = ui.Wording(store.CallPending)
		case e.lapsed():
			tone, label = ui.Wording(store.CallExpired)
		case e.endsGate() && e.Outcome == string(store.GateApproved) && e.Source == "":
			// A workflow's question has no tool to run.
			tone, label = ui.Good, "Answered"
		case e.endsGate() && e.Outcome == string(store.GateApproved):
			tone, label = ui.Info, "About to run"
		case e.endsGate(), e.Kind == journal.KindDecision && e.Outcome == string(policy.Deny):
			tone, label = ui.Wording(store.CallNotRun)
		case e.Kind == journal.KindDecision && e.Readmitted:
			tone, label = ui.Wording(store.CallRunning)
		case e.Kind == journal.KindDecision, e.Kind == journal.KindAccess:
			tone, label = e.badge()
		}
	}
	return tone, label
}
