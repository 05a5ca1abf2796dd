package gate

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// View is a gate as one person sees it. It never holds the result, the digest or an unredacted argument.
type View struct {
	ID       string           `json:"id"`
	Kind     store.GateKind   `json:"kind" enum:"approval,auth,form"`
	Status   store.GateStatus `json:"status" enum:"pending,approved,denied,expired,cancelled"`
	Revision int32            `json:"revision"`
	URL      string           `json:"url"`

	Tool      string           `json:"tool" doc:"The name that the agent called."`
	RealTool  string           `json:"real_tool,omitempty" doc:"The tool's name in its source."`
	Source    string           `json:"source,omitempty"`
	Server    string           `json:"server,omitempty"`
	Tier      policy.Tier      `json:"tier,omitempty"`
	Behaviour policy.Behaviour `json:"behaviour,omitempty"`
	Requester string           `json:"requester"`
	Agent     string           `json:"agent"`
	ThreadID  string           `json:"thread_id,omitempty"`
	RunID     string           `json:"run_id,omitempty"`

	Reason        string `json:"reason"`
	Rule          string `json:"rule,omitempty"`
	Message       string `json:"message,omitempty" doc:"Why the call was held."`
	Prompt        string `json:"prompt,omitempty" doc:"The hold's own message, or a form's question."`
	Justification string `json:"justification,omitempty" doc:"The agent's own words. Nothing has checked them."`

	// Link is built from the arguments, and is shown in the portal only.
	Link string `json:"-"`

	Preview   jsontext.Value `json:"preview" doc:"The arguments as they will be sent, redacted."`
	Hidden    []string       `json:"hidden,omitempty"`
	Cut       []string       `json:"cut,omitempty"`
	Invisible []string       `json:"invisible,omitempty"`
	Changed   []string       `json:"changed,omitempty" doc:"The arguments that rules set or filled in."`
	Edited    []string       `json:"edited,omitempty" doc:"The arguments that approvers changed."`
	Form      jsontext.Value `json:"form,omitzero" doc:"The JSON Schema of a form's values."`

	Approvers []string       `json:"approvers,omitempty"`
	Quorum    int            `json:"quorum"`
	Approvals int            `json:"approvals"`
	Votes     []*store.Vote  `json:"votes,omitempty"`
	Escalated bool           `json:"escalated,omitzero"`
	Scopes    []policy.Scope `json:"scopes"`
	Editable  bool           `json:"editable"`

	CanDecide bool   `json:"can_decide" doc:"Whether this credential can decide the gate now."`
	WhyNot    string `json:"why_not,omitempty"`
	Voted     bool   `json:"voted,omitzero" doc:"This person has approved the current revision."`

	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt time.Time  `json:"expires_at"`
	EndedAt   *time.Time `json:"ended_at,omitempty"`
	DecidedBy string     `json:"decided_by,omitempty"`
	Note      string     `json:"note,omitempty"`

	CallID     string           `json:"call_id"`
	CallStatus store.CallStatus `json:"call_status"`
	CallReason string           `json:"call_reason,omitempty"`
	NextGateID string           `json:"next_gate_id,omitempty" doc:"The later gate that the call went on to."`

	// eligible says that the person may decide the gate in the portal, whatever credential they hold now.
	eligible bool
	digest   []byte
}

func (s *Service) view(w *snapshot.Workspace, person *identity.Person, g *loaded, votes []*store.Vote) *View {
	call, c := g.call, g.card
	v := &View{
		ID: g.ID, Kind: g.Kind, Status: g.Status, Revision: g.Revision, URL: s.ApprovalURL(g.ID),
		Tool: call.ServedName, RealTool: call.Tool, Source: call.Source, Server: call.Server, Tier: c.Tier, Behaviour: c.Behaviour,
		Requester: call.Requester, Agent: call.Agent, ThreadID: call.ThreadID, RunID: call.RunID,
		Reason: g.Reason, Rule: g.Rule, Message: c.Message, Prompt: c.Pause.Hold.Message, Justification: c.Justification, Link: c.Pause.Link,
		Preview: c.Shown.JSON, Hidden: c.Shown.Hidden, Cut: c.Shown.Cut, Invisible: c.Shown.Invisible,
		Changed: c.Changed, Edited: call.Edited, Form: c.Pause.Form,
		Approvers: c.Pause.Hold.Approvers, Quorum: c.Pause.Hold.Quorum, Approvals: g.approvals(w, votes), Votes: votes,
		Escalated: g.Escalated, Scopes: g.scopes(), Editable: g.editable(),
		CreatedAt: g.CreatedAt, ExpiresAt: g.ExpiresAt, EndedAt: g.EndedAt, DecidedBy: g.DecidedBy, Note: g.Note,
		CallID: call.ID, CallStatus: shownStatus(call.Status), CallReason: call.Reason,
		eligible: g.mayDecide(w, person.UserID, policy.ChannelPortal) == nil, digest: g.Digest,
	}
	if g.Overdue {
		v.Status = store.GateExpired
	}
	if call.GateID != g.ID {
		v.NextGateID = call.GateID
	}
	v.Voted = slices.ContainsFunc(votes, func(vote *store.Vote) bool { return vote.UserID == person.UserID && vote.Revision == g.Revision })
	if v.Status != store.GatePending {
		return v
	}
	if refusal := g.mayDecide(w, person.UserID, person.Channel); !person.Can(identity.Decide) {
		v.WhyNot = ErrCannotDecide.Message
	} else if refusal != nil {
		v.WhyNot = refusal.Message
	}
	v.CanDecide = v.WhyNot == ""
	return v
}

// visibleTo reports whether the person may read the gate: its requester, its approvers and voters, and admins.
func (v *View) visibleTo(person *identity.Person) bool {
	return v.eligible || person.Role.IsAdmin() || v.Requester == person.Email ||
		slices.ContainsFunc(v.Votes, func(vote *store.Vote) bool { return vote.UserID == person.UserID })
}
