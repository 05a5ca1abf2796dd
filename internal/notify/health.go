package notify

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/notify/notice"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// testsPerMinute keeps one person from using tests to flood an address.
const testsPerMinute = 10

// Delivery is how one part of a target fares.
type Delivery struct {
	Medium    Medium `json:"medium" enum:"slack_webhook,webhook,email,slack,slack_direct,callback"`
	Recipient string `json:"recipient" doc:"Never a secret address."`
	Problem   string `json:"problem,omitempty" doc:"Why it failed. A success has none."`
}

// Test sends a test to each part of the saved target of a source, a server or the workspace, or to an agent's callback,
// and returns how each went. For slack_approvers it writes to the person who asks. A success clears the failing flag.
func (s *Service) Test(ctx context.Context, by *identity.Person, ref config.Ref) ([]Delivery, error) {
	w, err := s.managed(ctx, by, identity.Manage, ref)
	if err != nil {
		return nil, err
	}
	var people []string
	if by.UserID != "" {
		people = append(people, by.Email)
	}
	ways := s.routesOn(w, ref, people...)
	if len(ways) == 0 {
		return nil, fault.New(fault.Invalid, "nowhere_to_send",
			"There is nowhere to send a test. %s", firstStep(ref))
	}
	if taken, err := s.store.TakeRate(ctx, "tests "+w.Name+" "+by.Email, testsPerMinute, time.Minute); !taken {
		return nil, cmp.Or[error](err, fault.New(fault.TooMany, "too_many_tests", "You can send %d tests a minute. Wait a little.", testsPerMinute).Lasting(time.Minute))
	}
	if err := s.store.Journal(ctx, journal.Change(by, "test", string(ref.Kind), ref.Name)); err != nil {
		return nil, err
	}
	var deliveries []Delivery
	for destination, r := range ways {
		problem := s.lacking(r.medium)
		if problem == "" {
			if problem, err = s.test(ctx, &store.Destination{ID: destination, Workspace: w.Name}, r); err != nil {
				return nil, err
			}
		}
		deliveries = append(deliveries, Delivery{r.medium, r.recipient, problem})
	}
	return sorted(deliveries), nil
}

func firstStep(ref config.Ref) string {
	if ref.Kind == config.KindAgent {
		return "Save a callback on " + named(ref) + " first."
	}
	return "Save a target on " + named(ref) + " first; slack_approvers is tested by a user, who gets the message."
}

func (s *Service) test(ctx context.Context, d *store.Destination, r route) (problem string, err error) {
	_, f := s.send(ctx, r, &note{id: id.New("msg"), workspace: d.Workspace, inboxURL: s.inboxURL, at: time.Now().UTC()})
	if count(d, f); f != nil {
		if f.retryAfter > 0 {
			return f.cause, nil // It is busy, not broken.
		}
		d.Failures = failingFrom
	}
	return d.Failure, s.store.SetHealth(ctx, d)
}

// Failing returns the parts of a thing's target, or an agent's callback, that keep failing. A changed address starts afresh.
func (s *Service) Failing(ctx context.Context, by *identity.Person, ref config.Ref) ([]Delivery, error) {
	w, err := s.managed(ctx, by, identity.Read, ref)
	if err != nil {
		return nil, err
	}
	return s.failing(ctx, s.routesOn(w, ref))
}

// FailingWords is in each of the messages of Warnings, so that a page that shows Failing can leave them out.
const FailingWords = " keeps failing: "

// Warnings is Failing in the validator's terms, for a caller that has checked who asks.
func (s *Service) Warnings(ctx context.Context, workspace string, ref config.Ref) (warnings []fault.Detail) {
	w := s.policy.Workspace(workspace)
	if w == nil {
		return nil
	}
	field := "target"
	if ref.Kind == config.KindAgent {
		field = "callback"
	}
	failing, _ := s.failing(ctx, s.routesOn(w, ref)) // Advice that cannot be read must not fail a save.
	for _, d := range failing {
		warnings = append(warnings, fault.Detail{Field: field, Message: "sending to " + d.Recipient + FailingWords + d.Problem})
	}
	return warnings
}

func (s *Service) failing(ctx context.Context, ways routes) (deliveries []Delivery, err error) {
	if len(ways) == 0 {
		return nil, nil
	}
	destinations, err := s.store.Destinations(ctx, slices.Collect(maps.Keys(ways)))
	for _, d := range destinations {
		if d.Failures >= failingFrom {
			deliveries = append(deliveries, Delivery{ways[d.ID].medium, ways[d.ID].recipient, d.Failure})
		}
	}
	return sorted(deliveries), err
}

// Why nobody has heard of a gate. Each is a clause about its call.
const (
	NowhereToSend = "no notification was sent, because no target is set"
	KeepsFailing  = "its notification keeps failing"
	NotDelivered  = "its notification has not been delivered yet"
)

// firstAttemptWithin is how long a new gate's notice may go untried before that is worth saying.
const firstAttemptWithin = 10 * time.Second

// Unheard returns, by id, why nobody has been told of each of the pending gates where that is so.
// The caller has checked that whoever asks may read them.
func (s *Service) Unheard(ctx context.Context, gateIDs ...string) (map[string]string, error) {
	gates, err := s.gates.Notices(ctx, gateIDs...)
	if err != nil {
		return nil, err
	}
	notices, err := s.store.NoticesOfGates(ctx, gateIDs)
	if err != nil {
		return nil, err
	}
	tried := map[string]bool{}
	for _, n := range notices {
		tried[n.GateID] = tried[n.GateID] || n.Attempts > 0
		if n.Status == store.NoticeSent {
			delete(gates, n.GateID)
		}
	}
	why := map[string]string{}
	for _, g := range gates {
		ways := s.routes(g, store.OccasionWaiting)
		switch failing, err := s.failing(ctx, ways); {
		case err != nil:
			return nil, err
		case g.Status != store.GatePending:
		case len(ways) == 0:
			why[g.ID] = NowhereToSend
		case tried[g.ID] && len(failing) == len(ways):
			why[g.ID] = KeepsFailing
		case tried[g.ID], len(failing) == len(ways), time.Since(id.Time(g.ID)) > firstAttemptWithin:
			why[g.ID] = NotDelivered
		}
	}
	return why, nil
}

func (s *Service) routesOn(w *snapshot.Workspace, ref config.Ref, people ...string) routes {
	if ref.Kind == config.KindAgent {
		return s.keyed(w.Name, callbackRoute(w, ref.Name))
	}
	return s.keyed(w.Name, targetRoutes(notice.TargetOn(w, ref), people...))
}

// managed returns the workspace if the person is an admin of it, or owns the thing.
func (s *Service) managed(ctx context.Context, by *identity.Person, scope identity.Scope, ref config.Ref) (*snapshot.Workspace, error) {
	if err := s.policy.Refresh(ctx); err != nil {
		return nil, err
	}
	w := s.policy.Workspace(by.Workspace)
	if w == nil || w.Items[ref] == nil && ref != config.Settings {
		return nil, fault.New(fault.NotFound, "not_found", "There is no such %s.", ref.Kind)
	}
	var owner string
	if item := w.Items[ref]; item != nil && config.OwnerOf(item.Doc) != nil {
		owner = *config.OwnerOf(item.Doc)
	}
	if !by.Can(scope) || !by.Manages(owner) {
		return nil, fault.New(fault.Forbidden, "admin_required", "Only its owner or an admin may manage %s.", named(ref))
	}
	return w, nil
}

func sorted(deliveries []Delivery) []Delivery {
	slices.SortFunc(deliveries, func(a, b Delivery) int { return cmp.Compare(a.Medium, b.Medium) })
	return deliveries
}
