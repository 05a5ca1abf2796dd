package gate

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// card is what a gate shows and asks. It is stored encrypted, and holds no unredacted argument but a form's answer.
type card struct {
	Pause policy.Pause  `json:"pause"`
	By    policy.Origin `json:"by,omitzero"`

	Message       string           `json:"message,omitempty"`
	Justification string           `json:"justification,omitempty"`
	Tier          policy.Tier      `json:"tier,omitempty"`
	Behaviour     policy.Behaviour `json:"behaviour,omitempty"`
	Shown         policy.Shown     `json:"shown"`
	Changed       []string         `json:"changed,omitempty"`

	// Binding is the keyed digest of the tool, the caller and the destination when the gate opened.
	Binding []byte `json:"binding,omitempty"`

	// Values is the answer to a form that does not go into the arguments.
	Values jsontext.Value `json:"values,omitzero"`
}

// binding digests everything that an approval is about but the arguments.
func (a *admission) binding(q *store.Queries) []byte {
	var credential string
	if a.credential != nil {
		credential = a.credential.Identity
	}
	src, def := a.tool.Source, a.tool.Def
	return q.Digest([]byte("binding"), []byte(a.row.KeyID), []byte(a.row.UserID), []byte(src.ID), []byte(def.Name),
		[]byte(def.Method), []byte(def.Path), src.Doc.Destination(def.Name), []byte(credential))
}

// digest binds the arguments, as they will be sent, to the rest.
func digest(q *store.Queries, binding []byte, arguments jsontext.Value) ([]byte, error) {
	canonical, err := policy.Canonical(arguments)
	return q.Digest([]byte("approval"), binding, canonical), err
}

// show makes arguments the ones that the gate previews and binds.
func (c *card) show(q *store.Queries, gate *store.Gate, arguments jsontext.Value) (err error) {
	if c.Shown, err = policy.Preview(arguments); err != nil {
		return err
	}
	if gate.Digest, err = digest(q, c.Binding, arguments); err != nil {
		return err
	}
	gate.Card, err = encode(c)
	return err
}

func (c *card) kind() store.GateKind {
	switch c.Pause.Cause {
	case policy.CauseAuth:
		return store.GateAuth
	case policy.CauseForm:
		return store.GateForm
	default:
		return store.GateApproval
	}
}

// deciders returns what settles who may decide, with the owner of the rule's source or server as of now.
func (c *card) deciders(w *snapshot.Workspace, gate *store.Gate, call *store.Call) policy.Gate {
	owner := c.Pause.Owner
	if src := w.Sources[c.By.Name]; src != nil && c.By.On == policy.OnSource {
		owner = src.Doc.Owner
	} else if server := w.Servers[c.By.Name]; server != nil && c.By.On == policy.OnServer {
		owner = server.Doc.Owner
	}
	return policy.Gate{Cause: c.Pause.Cause, Hold: c.Pause.Hold, Owner: owner, Requester: call.Requester, Escalated: gate.Escalated}
}

// The labels of an audience that are not an approver's own entry.
const (
	labelAdmins = "role:admin"
	labelAsked  = "asked:"

	// labelBarred marks a gate whose hold excludes its requester.
	labelBarred = "barred:"
)

// audience returns labels that cover everyone who may decide the gate, and its requester.
func (c *card) audience(requester string) []string {
	labels := []string{labelAsked + requester}
	if c.Pause.Hold.SomeoneElse {
		labels = append(labels, labelBarred+requester)
	}
	switch {
	case c.kind() != store.GateApproval:
		return append(labels, requester)
	case len(c.Pause.Hold.Approvers) > 0:
		return append(labels, approverLabels(c.Pause.Hold.Approvers)...)
	case !c.Pause.Hold.SomeoneElse:
		labels = append(labels, requester)
	}
	labels = append(labels, labelAdmins)
	if c.Pause.Cause == policy.CauseRule {
		labels = append(labels, strings.ToLower(c.Pause.Owner), ownerLabel(c.By.On, c.By.Name))
	}
	return labels
}

func approverLabels(approvers []string) []string {
	labels := slices.Clone(approvers)
	for i := range labels {
		labels[i] = strings.ToLower(labels[i])
	}
	return labels
}

func ownerLabel(place policy.Place, name string) string { return "owner:" + string(place) + ":" + name }

// labelsOf returns the labels under which gates that the user may decide are found.
func labelsOf(w *snapshot.Workspace, user *policy.User) []string {
	labels := []string{user.Email}
	for _, group := range user.Groups {
		labels = append(labels, "group:"+strings.ToLower(group))
	}
	if user.Role.IsAdmin() {
		labels = append(labels, labelAdmins)
	}
	for name, src := range w.Sources {
		if user.Is(src.Doc.Owner) {
			labels = append(labels, ownerLabel(policy.OnSource, name))
		}
	}
	for name, server := range w.Servers {
		if user.Is(server.Doc.Owner) {
			labels = append(labels, ownerLabel(policy.OnServer, name))
		}
	}
	return labels
}
