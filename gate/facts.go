package gate

import (
	"context"

	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/policy"
)

// complete fetches what the decision still needs, until it has a verdict, and then the user's credential.
func (s *Service) complete(ctx context.Context, a *admission) error {
	for a.decision.Need != nil {
		if rate := a.decision.Need.Rate; rate != nil {
			fits, err := s.takeRate(ctx, a, rate)
			if err != nil {
				return err
			}
			a.facts.Rates = with(a.facts.Rates, rate.ID, fits)
		} else {
			webhook := a.decision.Need.Webhook
			a.facts.Webhooks = with(a.facts.Webhooks, webhook.ID, s.askWebhook(ctx, a, webhook))
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		a.decision = policy.Evaluate(a.input, a.facts)
	}
	a.row.Counted = nil
	for rate, counted := range a.facts.Rates {
		if counted {
			a.row.Counted = append(a.row.Counted, rate)
		}
	}
	if a.decision.Verdict == policy.Deny || !a.needsCredential() {
		return nil
	}
	return s.fetchCredential(ctx, a)
}

func (s *Service) takeRate(ctx context.Context, a *admission, rate *policy.Rate) (bool, error) {
	if s.journal.FailingFor() > 0 {
		return false, journal.ErrUnavailable
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return s.store.TakeRateOnce(ctx, a.row.Workspace+"\n"+rate.ID+"\n"+rate.Subject, rate.Calls, rate.Per, a.ticket)
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}
