package gate

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/internal/store"
)

// postedBacklog is how many outbox entries wait in memory. Any beyond it are found in the table instead.
const postedBacklog = 4096

// change is a transaction on calls and gates, with what must follow its commit.
type change struct {
	*store.Queries
	touched []*store.Call
	posted  []*store.OutboxEntry
	raised  bool
}

// transact runs do in a transaction. After the commit it brings policy into force and relays.
// The transaction is not cut short with the request that began it.
func (s *Service) transact(ctx context.Context, do func(context.Context, *change) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	var c change
	err := s.store.Pipeline(ctx, func(q *store.Queries) error {
		c.Queries = q
		return do(ctx, &c)
	})
	if err != nil {
		return err
	}
	if c.raised {
		_ = s.policy.Refresh(ctx) // the cache retries by itself, and the change is committed either way
	}
	for _, entry := range c.posted {
		select {
		case s.posted <- entry:
		default:
		}
	}
	for _, call := range c.touched {
		if call.Status.Final() {
			s.metrics.ends.WithLabelValues(string(call.Status), call.Reason).Inc()
		}
	}
	return nil
}

// Posted delivers this replica's outbox entries as they commit, so that the relay need not poll for them.
func (s *Service) Posted() <-chan *store.OutboxEntry { return s.posted }

func (c *change) post(ctx context.Context, gateID string, action store.OutboxAction) error {
	entry := &store.OutboxEntry{GateID: gateID, Action: action}
	c.posted = append(c.posted, entry)
	return c.Post(ctx, entry)
}

func (c *change) update(ctx context.Context, call *store.Call, due time.Duration) error {
	c.touched = append(c.touched, call)
	return c.UpdateCall(ctx, call, due)
}

func (c *change) raisePolicy(ctx context.Context, workspace string) error {
	c.raised = true
	return c.RaisePolicy(ctx, workspace)
}
