package gate

import (
	"bytes"
	"context"
	"slices"

	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Whose narrows an inbox.
type Whose string

// The ways to narrow it. The empty one is everything that the person may read.
const (
	ForMe     Whose = "for_me"
	AskedByMe Whose = "asked_by_me"
)

const (
	// similarShown is how many like calls a card shows, out of the latest similarRead.
	similarShown = 5
	similarRead  = 30
)

// Gate returns one gate to a person who may read it.
func (s *Service) Gate(ctx context.Context, person *identity.Person, gateID string) (*View, error) {
	g, err := s.load(ctx, gateID)
	w := s.policy.Workspace(person.Workspace)
	if err != nil {
		return nil, err
	}
	if w == nil || g.Workspace != w.Name {
		return nil, ErrGateNotFound
	}
	votes, err := s.store.Votes(ctx, gateID)
	if err != nil {
		return nil, err
	}
	if view := s.view(w, person, g, votes); view.visibleTo(person) {
		return view, nil
	}
	return nil, ErrNotYours
}

// Uncut returns a gate's preview with its long values whole, still redacted, to a person who may decide it.
func (s *Service) Uncut(ctx context.Context, person *identity.Person, gateID string) (policy.Shown, error) {
	view, err := s.Gate(ctx, person, gateID)
	if err != nil {
		return policy.Shown{}, err
	}
	if !view.eligible {
		return policy.Shown{}, ErrNotYours
	}
	arguments, err := s.store.GateArguments(ctx, gateID)
	if err != nil {
		return policy.Shown{}, err
	}
	return policy.PreviewUncut(arguments)
}

// Gates returns a page of the gates that the person may read, newest first, and the cursor of the next page.
// The filter's audience is set here.
func (s *Service) Gates(ctx context.Context, person *identity.Person, whose Whose, filter store.GateFilter, before string, limit int) (views []*View, next string, err error) {
	w := s.policy.Workspace(person.Workspace)
	if w == nil {
		return nil, "", nil
	}
	filter.Audience = audienceFor(w, person, whose)
	if whose == ForMe {
		filter.Except = barredLabels(w, person)
	}
	views = []*View{}
	// Labels only narrow the search, so a page is filled from as many reads as it takes.
	for {
		gates, err := s.store.Gates(ctx, w.Name, filter, before, limit+1)
		if err != nil {
			return nil, "", err
		}
		read, err := s.views(ctx, w, person, gates)
		if err != nil {
			return nil, "", err
		}
		for _, view := range read {
			if !view.visibleTo(person) || whose == ForMe && !view.eligible {
				continue
			}
			if len(views) == limit {
				return views, views[limit-1].ID, nil
			}
			views = append(views, view)
		}
		if len(gates) <= limit {
			return views, "", nil
		}
		before = gates[limit].ID
	}
}

func audienceFor(w *snapshot.Workspace, person *identity.Person, whose Whose) []string {
	asked, user := labelAsked+person.Email, w.UsersByID[person.UserID]
	switch {
	case whose == "" && person.Role.IsAdmin():
		return nil
	case whose == AskedByMe || user == nil:
		return []string{asked}
	case whose == ForMe:
		return labelsOf(w, user.Policy)
	}
	return append(labelsOf(w, user.Policy), asked)
}

// barredLabels returns the labels of the approvals that the person asked for and someone else must decide.
// Without them, an inbox would open every such card only to leave it out.
func barredLabels(w *snapshot.Workspace, person *identity.Person) []string {
	if w.Policy.SomeoneElse {
		return []string{labelAsked + person.Email}
	}
	return []string{labelBarred + person.Email}
}

func (s *Service) views(ctx context.Context, w *snapshot.Workspace, person *identity.Person, gates []*store.Gate) ([]*View, error) {
	if len(gates) == 0 {
		return nil, nil
	}
	gateIDs, callIDs := make([]string, len(gates)), make([]string, len(gates))
	for i, gate := range gates {
		gateIDs[i], callIDs[i] = gate.ID, gate.CallID
	}
	rows, err := s.store.CallsByID(ctx, callIDs)
	if err != nil {
		return nil, err
	}
	votes, err := s.store.Votes(ctx, gateIDs...)
	if err != nil {
		return nil, err
	}
	calls, votesOn := map[string]*store.Call{}, map[string][]*store.Vote{}
	for _, row := range rows {
		calls[row.ID] = row
	}
	for _, vote := range votes {
		votesOn[vote.GateID] = append(votesOn[vote.GateID], vote)
	}
	views := make([]*View, 0, len(gates))
	for _, gate := range gates {
		c, err := decode[card](gate.Card)
		if err != nil {
			return nil, err
		}
		if call := calls[gate.CallID]; call != nil {
			views = append(views, s.view(w, person, &loaded{gate, c, call}, votesOn[gate.ID]))
		}
	}
	return views, nil
}

// Similar is an earlier gate of the same agent and tool.
type Similar struct {
	*View
	Identical bool `json:"identical" doc:"It had the same caller, destination and arguments."`
}

// Similar returns the latest ended gates like this one that the person may read, identical calls first.
func (s *Service) Similar(ctx context.Context, person *identity.Person, gateID string) ([]Similar, error) {
	gate, err := s.store.Gate(ctx, gateID)
	w := s.policy.Workspace(person.Workspace)
	if err != nil || w == nil || gate.Workspace != w.Name {
		return nil, orNotFound(err, ErrGateNotFound)
	}
	gates, err := s.store.Gates(ctx, w.Name, store.GateFilter{Ended: true, Subject: gate.Subject, Kind: gate.Kind}, "", similarRead)
	if err != nil {
		return nil, err
	}
	views, err := s.views(ctx, w, person, gates)
	var identical, others []Similar
	for _, view := range views {
		switch {
		case view.CallID == gate.CallID || !view.visibleTo(person):
		case bytes.Equal(view.digest, gate.Digest):
			identical = append(identical, Similar{view, true})
		default:
			others = append(others, Similar{view, false})
		}
	}
	similar := slices.Concat(identical, others)
	return similar[:min(len(similar), similarShown)], err
}
