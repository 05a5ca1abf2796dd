package whatif

import (
	"cmp"
	"context"
	"slices"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/policy"
)

// Question is a call to explain, under the stored configuration or a candidate.
type Question struct {
	Call
	Candidate
}

// Answer is what the admission decision says of a call, without its values.
type Answer struct {
	Verdict policy.Verdict `json:"verdict" enum:"allow,hold,deny"`
	Reason  policy.Reason  `json:"reason"`
	Rule    string         `json:"rule,omitempty" doc:"The rule or list that decided."`
}

func answerOf(d *policy.Decision) Answer {
	return Answer{Verdict: d.Verdict, Reason: d.Reason, Rule: d.By.String()}
}

// String reads, for example, `hold (rule_hold) by rule "big refunds" on source billing`.
func (a Answer) String() string {
	text := string(a.Verdict) + " (" + string(a.Reason) + ")"
	if a.Rule != "" {
		text += " by " + a.Rule
	}
	return text
}

// Explanation is what would happen to a call, and why.
type Explanation struct {
	Answer

	Message   string           `json:"message,omitempty"`
	User      string           `json:"user,omitempty"`
	Agent     string           `json:"agent,omitempty"`
	Server    string           `json:"server,omitempty"`
	Source    string           `json:"source"`
	Tool      string           `json:"tool"`
	Tier      policy.Tier      `json:"tier"`
	Behaviour policy.Behaviour `json:"behaviour"`

	Unenforced *policy.Outcome `json:"unenforced,omitzero" doc:"What the answer would be with enforcement on."`
	Assumed    []string        `json:"assumed,omitempty" doc:"Rules whose rate or webhook was taken to pass."`

	// The rest shows what rules say, so it goes only to whoever manages both the source and the server.
	Trace     []policy.Step `json:"trace,omitempty"`
	Arguments *policy.Shown `json:"arguments,omitzero" doc:"A preview of what the tool would get."`
	Changed   []string      `json:"changed,omitempty" doc:"The paths that rules rewrote."`
	Hold      *policy.Hold  `json:"hold,omitzero"`
	Deciders  []string      `json:"deciders,omitempty" doc:"Who could decide the hold. Admins only."`
}

var errNotYours = fault.New(fault.Forbidden, "admin_required", "Only an admin may explain somebody else's call.")

// Explain says what would happen to a call. It is the person's own unless it names a user or a key, which takes an
// admin. With a draft of a source's rules and no server, the source is judged by itself.
func (s *Service) Explain(ctx context.Context, by *identity.Person, q Question) (*Explanation, error) {
	live, err := s.current(ctx, by)
	if err != nil {
		return nil, err
	}
	if q.Key != nil && q.Key.ID != "" {
		caller := live.Callers[q.Key.ID]
		if caller == nil || !by.Manages(caller.User.Policy.Email) {
			return nil, notFound("key", q.Key.ID)
		}
		q.User, q.Agent = caller.User.Policy.Email, caller.Agent.Policy.Name
	}
	if by.UserID != "" {
		q.User = cmp.Or(q.User, by.Email)
	}
	if !by.Manages(config.KindUser.Ref(q.User).Name) {
		return nil, errNotYours
	}
	m, err := s.modelOf(ctx, by, live, q.Candidate)
	if err != nil {
		return nil, err
	}
	switch draft := q.Draft; {
	case draft == nil:
	case draft.Kind == config.KindSource:
		m.alone = draft.Name
	default:
		q.Server = cmp.Or(q.Server, draft.Name)
	}
	if !by.Role.IsAdmin() {
		m.hideServersFrom(by)
	}
	in, err := m.input(q.Call)
	if err != nil {
		return nil, err
	}
	return m.explain(by, in)
}

// hideServersFrom forgets the servers that a member may not connect to, so that their tools stay unknown.
func (m *model) hideServersFrom(by *identity.Person) {
	user := &policy.User{Email: by.Email, Role: by.Role, Groups: by.Groups}
	for ref, doc := range m.Docs {
		if server, ok := doc.(*config.Server); ok && !(&policy.Server{Owner: server.Owner, Groups: server.Groups}).Admits(user) {
			delete(m.Docs, ref)
		}
	}
}

func (m *model) explain(by *identity.Person, in *policy.Call) (*Explanation, error) {
	d := policy.Evaluate(in, policy.Facts{Offline: true, Trace: true})
	e := &Explanation{
		Answer: answerOf(&d), Message: d.Message, Unenforced: d.Unenforced,
		User: in.User.Email, Agent: in.Agent.Name, Server: in.Server.Name, Source: in.Source.Name,
		Tool: in.Tool.Name, Tier: in.Tool.Tier, Behaviour: in.Tool.Behaviour,
	}
	for _, origin := range d.Assumed {
		e.Assumed = append(e.Assumed, origin.String())
	}
	if d.Detail != "" {
		e.Message += " " + d.Detail
	}
	if !by.Manages(in.Source.Owner) || (in.Server.Name != "" && !by.Manages(in.Server.Owner)) {
		return e, nil
	}
	e.Trace, e.Changed = d.Trace, d.Changed
	if d.Pause != nil {
		e.Hold = &d.Pause.Hold
		if by.Role.IsAdmin() {
			e.Deciders = m.deciders(in, d.Pause)
		}
	}
	if d.Verdict == policy.Deny {
		return e, nil
	}
	shown, err := policy.Preview(d.Arguments)
	e.Arguments = &shown
	return e, err
}

// deciders lists the users who could decide the pause when it opens.
func (m *model) deciders(in *policy.Call, pause *policy.Pause) []string {
	gate := policy.Gate{Cause: pause.Cause, Hold: pause.Hold, Owner: pause.Owner, Requester: in.User.Email}
	return slices.DeleteFunc(m.names(config.KindUser), func(email string) bool {
		user, err := lookup[*config.User](m, config.KindUser, email)
		return err != nil || policy.MayDecide(in.Workspace, gate, user.Policy(""), policy.ChannelPortal) != nil
	})
}
