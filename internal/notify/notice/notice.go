// Package notice is all that a notification may know of a gate, and which targets hear of it.
//
// It has no place for an argument, a result, a justification, a form's question, a hold's link or a decider's note,
// so no sender can leak one.
package notice

import (
	"time"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// Gate is a gate as a notification tells of it. Its JSON is what a webhook gets.
type Gate struct {
	ID        string         `json:"id"`
	Kind      store.GateKind `json:"kind"`
	URL       string         `json:"url"`
	CallID    string         `json:"call_id"`
	Tool      string         `json:"tool"`
	Source    string         `json:"source,omitempty"`
	Server    string         `json:"server,omitempty"`
	Agent     string         `json:"agent"`
	Requester string         `json:"requester"`
	Reason    string         `json:"reason"`
	Rule      string         `json:"rule,omitempty"`

	// Message is the fixed text of a rule's hold.
	Message   string    `json:"message,omitempty"`
	ExpiresAt time.Time `json:"expires_at"`

	Workspace string           `json:"-"`
	RealTool  string           `json:"-"`
	Status    store.GateStatus `json:"-"`
	DecidedBy string           `json:"-"`
	Outcome   Outcome          `json:"-"`

	// Deciders are the addresses of all who may decide now. Named are those of them whom the hold names,
	// or who alone can answer, and Escalated those whom its escalation names.
	Deciders, Named, Escalated []string `json:"-"`

	// InSlack says that the gate can be decided from Slack.
	InSlack bool `json:"-"`
}

// Outcome is what an agent's callback is told of a call.
type Outcome struct {
	CallID     string           `json:"call_id"`
	ApprovalID string           `json:"approval_id"`
	ThreadID   string           `json:"thread_id,omitempty"`
	RunID      string           `json:"run_id,omitempty"`
	Status     store.CallStatus `json:"status"`
}

// Target is a configured target, with the thing that carries it.
type Target struct {
	config.Target
	On config.Ref

	// Private says that an admin chose the webhook, which may therefore be a private address.
	Private bool
}

// TargetOn returns the target of a source, a server or the workspace. Anything else has the zero target.
func TargetOn(w *snapshot.Workspace, ref config.Ref) Target {
	t, item := Target{On: ref}, w.Items[ref]
	if item == nil {
		return t
	}
	switch doc := item.Doc.(type) {
	case *config.Source:
		t.Target = doc.Target
	case *config.Server:
		t.Target = doc.Target
	case *config.Workspace:
		t.Target = doc.Target
	}
	t.Private = item.MayReachPrivate(t.Webhook)
	return t
}

// Targets returns those that hear of a call: its source's and its server's, or the workspace's if neither reaches anybody.
func Targets(w *snapshot.Workspace, senders config.Senders, source, server string) (targets []Target) {
	for _, ref := range []config.Ref{config.KindSource.Ref(source), config.KindServer.Ref(server), config.Settings} {
		if t := TargetOn(w, ref); senders.Delivers(t.Target) && (ref != config.Settings || targets == nil) {
			targets = append(targets, t)
		}
	}
	return targets
}
