package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// The decisions that a person can make.
const (
	Approve = "approve"
	Deny    = "deny"
)

// Answer is a person's decision on a gate.
type Answer struct {
	Decision  string         `json:"decision" enum:"approve,deny"`
	Scope     policy.Scope   `json:"scope,omitempty" enum:"once,thread,always" doc:"How far an approval reaches. The gate lists its scopes."`
	Note      string         `json:"note,omitempty" doc:"Goes to the agent and into the journal."`
	Revision  int32          `json:"revision,omitzero" doc:"The revision that the person read. If the call was edited since, the answer is refused."`
	Arguments jsontext.Value `json:"arguments,omitzero" doc:"Edits, as a JSON merge patch on the arguments."`
	Values    jsontext.Value `json:"values,omitzero" doc:"The answer to a form."`
	Free      []string       `json:"free,omitempty" doc:"With scope always, the arguments that may differ next time."`

	// Door is set by a door that carries the person's answer in the agent's own conversation.
	Door policy.Door `json:"-"`

	// connected says that the credential that an auth gate waits for has been stored.
	connected bool
}

// sameChannel gives, for a door, the channel on which an answer counts as coming where it was asked.
var sameChannel = map[policy.Door]policy.Channel{
	policy.DoorREST: policy.ChannelAPI, policy.DoorScript: policy.ChannelAPI,
	policy.DoorPlayground: policy.ChannelPortal, policy.DoorWorkflow: policy.ChannelPortal,
}

// deciding is one answer on its way through the transaction that holds its call's lock.
type deciding struct {
	*loaded
	*change
	workspace *snapshot.Workspace
	person    *identity.Person
	answer    *Answer

	// edited are the paths that this answer changed.
	edited []string
}

// Decide records a person's answer. Of answers that race, one wins and the others get ErrGateEnded.
func (s *Service) Decide(ctx context.Context, person *identity.Person, gateID string, answer *Answer) (*View, error) {
	if !person.Can(identity.Decide) {
		return nil, ErrCannotDecide
	}
	// Eligibility is that of this moment, even if another replica has only just changed it.
	if err := s.policy.Refresh(ctx); err != nil {
		return nil, err
	}
	workspace := s.policy.Workspace(person.Workspace)
	if workspace == nil || workspace.UsersByID[person.UserID] == nil {
		return nil, ErrCannotDecide
	}
	d := &deciding{workspace: workspace, person: person, answer: answer}
	var votes []*store.Vote
	err := s.transact(ctx, func(ctx context.Context, c *change) (err error) {
		if err := d.lock(ctx, c, gateID); err != nil {
			return err
		}
		if err := d.check(); err != nil {
			return err
		}
		votes, err = s.apply(ctx, d)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.view(workspace, person, d.loaded, votes), nil
}

func (d *deciding) lock(ctx context.Context, c *change, gateID string) error {
	gate, call, err := c.LockGate(ctx, gateID)
	if err != nil || call.Workspace != d.workspace.Name {
		return cmp.Or(orNotFound(err, nil), error(ErrGateNotFound))
	}
	shown, err := decode[card](gate.Card)
	d.change, d.loaded = c, &loaded{gate, shown, call}
	return err
}

// mayDecide returns nil when the user may decide the gate over the channel.
func (g *loaded) mayDecide(w *snapshot.Workspace, userID string, channel policy.Channel) *policy.Refusal {
	user := w.UsersByID[userID]
	if user == nil {
		return policy.NotApprover
	}
	return policy.MayDecide(w.Policy, g.card.deciders(w, g.Gate, g.call), user.Policy, channel)
}

func (d *deciding) check() error {
	a, gate := d.answer, d.loaded
	if refusal := gate.mayDecide(d.workspace, d.person.UserID, d.person.Channel); refusal != nil {
		return fault.New(fault.Forbidden, refusal.Code, "%s", refusal.Message)
	}
	invalid := func(format string, args ...any) error {
		return fault.New(fault.Invalid, "invalid_decision", format, args...)
	}
	switch {
	case gate.Status != store.GatePending || gate.Overdue:
		return ErrGateEnded
	case a.Revision != 0 && a.Revision != gate.Revision:
		return ErrOldRevision
	case a.Decision != Approve && a.Decision != Deny:
		return invalid("The decision must be approve or deny.")
	case a.Scope != "" && a.Scope != policy.ScopeOnce && (a.Decision == Deny || !slices.Contains(gate.scopes(), a.Scope)):
		return fault.New(fault.Invalid, "scope_not_offered",
			"This decision cannot have that scope. Only the approval of a supervised call reaches further than once, and thread needs a thread_id.")
	case len(a.Free) > 0 && a.Scope != policy.ScopeAlways:
		return invalid("free goes with scope always.")
	case given(a.Arguments) && (a.Decision == Deny || !gate.editable()):
		return invalid("Arguments can be edited only when approving a tool call.")
	case given(a.Values) && (a.Decision == Deny || gate.Kind != store.GateForm):
		return invalid("values goes with approving a form.")
	case a.Decision == Approve && gate.Kind == store.GateAuth && !a.connected:
		return invalid("This call waits for a credential. Connect it in the portal, and the call goes on.")
	}
	return checkText("note", a.Note, maxText)
}

func given(value jsontext.Value) bool { return len(value) > 0 && value.Kind() != 'n' }

func (g *loaded) editable() bool { return g.Kind == store.GateApproval && !isQuestion(g.call) }

func (g *loaded) scopes() []policy.Scope {
	scopes := []policy.Scope{policy.ScopeOnce}
	// A standing answer is tied to a configured source, which the source of workflows is not.
	if g.call.Source == flow.Source {
		return scopes
	}
	for _, scope := range g.card.Pause.Scopes {
		if scope == policy.ScopeAlways || scope == policy.ScopeThread && g.call.ThreadID != "" {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

// apply makes the answer's edits, casts its vote, and ends the gate if that settles it. It returns all votes.
func (s *Service) apply(ctx context.Context, d *deciding) ([]*store.Vote, error) {
	answer, gate := d.answer, d.Gate
	if err := d.revise(ctx); err != nil {
		return nil, err
	}
	vote := &store.Vote{
		GateID: gate.ID, UserID: d.person.UserID, Email: d.person.Email, Decision: answer.Decision, Revision: gate.Revision,
		Scope: cmp.Or(answer.Scope, policy.ScopeOnce), Note: answer.Note, Channel: d.person.Channel, At: time.Now().UTC(),
	}
	votes, err := d.InsertVote(ctx, vote)
	if err != nil || len(votes) == 0 {
		return nil, cmp.Or(err, error(ErrAlreadyVoted))
	}
	door := policy.Door(d.call.Door)
	resolution := &holdpointv1.Resolution{
		DecidedBy: vote.Email, Channel: cmp.Or(string(answer.Door), string(vote.Channel)), Note: vote.Note, Scope: string(vote.Scope),
		OtherChannel: answer.Door != door && (answer.Door != "" || sameChannel[door] != vote.Channel),
		Revision:     vote.Revision, Edited: d.edited,
	}
	switch {
	case answer.Decision == Deny:
		gate.Status = store.GateDenied
	case d.approvals(d.workspace, votes) >= d.card.Pause.Hold.Quorum:
		gate.Status = store.GateApproved
	default:
		if err := d.journalResolution(ctx, d.call, gate, resolution); err != nil {
			return nil, err
		}
		return votes, d.update(ctx, d.call, 0)
	}
	gate.DecidedBy, gate.Note, gate.EndedAt = vote.Email, vote.Note, &vote.At
	if err := s.endGate(ctx, d.change, d.call, gate, resolution); err != nil {
		return nil, err
	}
	return votes, d.keepStanding(ctx)
}

// approvals counts the approvals of the current revision by people who may still give them.
func (g *loaded) approvals(w *snapshot.Workspace, votes []*store.Vote) (count int) {
	for _, vote := range votes {
		if vote.Decision == Approve && vote.Revision == g.Revision && g.mayDecide(w, vote.UserID, vote.Channel) == nil {
			count++
		}
	}
	return count
}
