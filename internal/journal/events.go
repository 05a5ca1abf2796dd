package journal

import (
	"strings"

	"github.com/holdpoint/holdpoint/internal/identity"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// The kinds of event.
const (
	KindDecision     = "decision"     // an admission: allow, hold or deny
	KindResolution   = "resolution"   // a vote on a gate, or its expiry or withdrawal
	KindOutcome      = "outcome"      // how a stored call ended, or that another call failed
	KindAccess       = "access"       // a resource or prompt was read
	KindChange       = "change"       // a management change
	KindRefusal      = "refusal"      // a management request that was refused
	KindNotification = "notification" // an attempt to tell somebody about a gate
)

// maxName bounds a name that came from a refused request.
const maxName = 200

// Change returns the event for a management change. Write it in the change's own transaction.
func Change(by *identity.Person, action, resource, name string) *holdpointv1.Event {
	return &holdpointv1.Event{
		Workspace: by.Workspace, Kind: KindChange, Outcome: action, User: by.Email, Channel: string(by.Channel),
		Management: &holdpointv1.Management{Action: action, Resource: resource, Name: Name(name)},
	}
}

// Refusal returns the event for a management request that was refused with the fault code reason.
func Refusal(by *identity.Person, reason, action, resource, name string) *holdpointv1.Event {
	event := Change(by, action, resource, name)
	event.Kind, event.Outcome, event.Reason = KindRefusal, "deny", reason
	return event
}

// Name makes text from a request fit for an event, which holds only valid UTF-8.
func Name(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxName)], "\uFFFD")
}
