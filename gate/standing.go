package gate

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

var errStandingNotFound = fault.New(fault.NotFound, "standing_answer_not_found", "There is no such auto-approve entry or thread window.")

// keepStanding stores what an answer to a supervised call means for the requester's later calls.
func (d *deciding) keepStanding(ctx context.Context) error {
	caller, scope := d.workspace.Callers[d.call.KeyID], d.answer.Scope
	lasting := scope == policy.ScopeThread || scope == policy.ScopeAlways
	if d.card.Pause.Cause != policy.CauseSupervised || caller == nil || caller.HasAnswered() && !lasting {
		return nil
	}
	if err := d.raisePolicy(ctx, d.workspace.Name); err != nil {
		return err
	}
	newAnswer := func(kind store.StandingKind, source, tool string) *store.StandingAnswer {
		return &store.StandingAnswer{
			ID: id.New("answer"), Workspace: d.workspace.Name, UserID: caller.User.ID, AgentID: caller.Agent.ID,
			Kind: kind, Source: source, Tool: tool, CreatedBy: d.person.Email,
		}
	}
	first, err := d.NoteFirstAnswer(ctx, d.workspace.Name, store.UserAgent{UserID: caller.User.ID, AgentID: caller.Agent.ID})
	for _, seed := range caller.Agent.Policy.Seeds {
		if first && err == nil {
			err = d.InsertStandingAnswer(ctx, newAnswer(store.StandingSeed, seed.Source, seed.Tool))
		}
	}
	src := d.workspace.Sources[d.call.Source]
	if err != nil || !lasting || src == nil {
		return err
	}
	answer := newAnswer(store.StandingKind(scope), d.call.Source, d.call.Tool)
	answer.SourceID = &src.ID
	if scope == policy.ScopeThread {
		answer.KeyID, answer.ThreadID, answer.ExpiresAt = d.call.KeyID, d.call.ThreadID, new(time.Now().Add(policy.WindowLasts))
	} else if answer.Arguments, err = d.GateArguments(ctx, d.ID); err != nil {
		return err
	}
	for _, path := range d.answer.Free {
		// A misspelt path would silently leave nothing free.
		first, _, _ := strings.Cut(path, ".")
		if arguments, _ := decode[map[string]jsontext.Value](answer.Arguments); first != "*" && (*arguments)[first] == nil {
			return fault.New(fault.Invalid, "invalid_decision", "free names %.100q, which is not an argument of this call.", path)
		}
	}
	answer.Free = d.answer.Free
	return d.InsertStandingAnswer(ctx, answer)
}

// Standing is an auto-approve entry or a thread window.
type Standing struct {
	ID        string             `json:"id"`
	Kind      store.StandingKind `json:"kind" enum:"seed,always,thread"`
	User      string             `json:"user"`
	Agent     string             `json:"agent"`
	Source    string             `json:"source"`
	Tool      string             `json:"tool"`
	ThreadID  string             `json:"thread_id,omitempty"`
	Preview   jsontext.Value     `json:"preview,omitzero" doc:"The arguments that an always entry covers, redacted."`
	Free      []string           `json:"free,omitempty"`
	CreatedBy string             `json:"created_by"`
	CreatedAt time.Time          `json:"created_at"`
	ExpiresAt *time.Time         `json:"expires_at,omitempty"`
}

// Standing lists the person's standing answers, or everyone's for an admin. An empty agent means all agents.
func (s *Service) Standing(ctx context.Context, person *identity.Person, agent string) ([]*Standing, error) {
	answers, err := s.store.StandingAnswers(ctx, person.Workspace)
	w := s.policy.Workspace(person.Workspace)
	if err != nil || w == nil {
		return nil, err
	}
	listed := []*Standing{}
	for _, a := range answers {
		user, name := w.UsersByID[a.UserID], agentName(w, a.AgentID)
		if user == nil || agent != "" && name != agent || a.UserID != person.UserID && !person.Role.IsAdmin() {
			continue
		}
		var shown policy.Shown
		if a.Arguments != nil {
			if shown, err = policy.Preview(a.Arguments); err != nil {
				return nil, err
			}
		}
		listed = append(listed, &Standing{
			ID: a.ID, Kind: a.Kind, User: user.Policy.Email, Agent: name, Source: a.Source, Tool: a.Tool, ThreadID: a.ThreadID,
			Preview: shown.JSON, Free: a.Free, CreatedBy: a.CreatedBy, CreatedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt,
		})
	}
	return listed, nil
}

func agentName(w *snapshot.Workspace, agentID string) string {
	for name, agent := range w.Agents {
		if agent.ID == agentID {
			return name
		}
	}
	return ""
}

// Revoke removes one of the standing answers that Standing lists for the person.
func (s *Service) Revoke(ctx context.Context, person *identity.Person, answerID string) error {
	answers, err := s.Standing(ctx, person, "")
	if err != nil {
		return err
	}
	i := slices.IndexFunc(answers, func(a *Standing) bool { return a.ID == answerID })
	if i < 0 {
		return errStandingNotFound
	}
	return s.policy.Change(ctx, person.Workspace, func(q *store.Queries) error {
		if err := q.DeleteStandingAnswer(ctx, person.Workspace, answerID); err != nil {
			return err
		}
		event := journal.Change(person, "revoke", "standing_answer", answerID)
		event.Agent, event.Source, event.Tool = answers[i].Agent, answers[i].Source, answers[i].Tool
		return q.Journal(ctx, event)
	})
}
