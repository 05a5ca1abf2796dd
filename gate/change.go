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
	raised  bool

	relay chan<- Post
	// starts wait for the commit, since a workflow is started from its row.
	starts    []Post
	ended     chan struct{}
	committed bool
}

// Post is an outbox entry of this replica's. A ring is handed over before its transaction has ended.
type Post struct {
	Entry *store.OutboxEntry
	of    *change
}

// Committed waits for the entry's transaction, and reports whether it is known to have committed.
func (p Post) Committed() bool {
	<-p.of.ended
	return p.of.committed
}

// transact runs do in a transaction. After the commit it brings policy into force and relays.
// The transaction is not cut short with the request that began it.
func (s *Service) transact(ctx context.Context, do func(context.Context, *change) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	c := change{relay: s.posted, ended: make(chan struct{})}
	defer close(c.ended)
	err := s.store.Pipeline(ctx, func(q *store.Queries) error {
		c.Queries = q
		return do(ctx, &c)
	})
	if err != nil {
		return err
	}
	c.committed = true
	if c.raised {
		_ = s.policy.Refresh(ctx) // the cache retries by itself, and the change is committed either way
	}
	for _, start := range c.starts {
		c.handOver(start)
	}
	for _, call := range c.touched {
		if call.Status.Final() {
			s.metrics.ends.WithLabelValues(string(call.Status), call.Reason).Inc()
		}
	}
	return nil
}

// Posted delivers this replica's outbox entries, so that the relay need not poll for them.
func (s *Service) Posted() <-chan Post { return s.posted }

// post adds an outbox entry. A ring sets out at once, to travel while the transaction commits: it carries nothing,
// and the read that it causes waits for the transaction that ended the gate.
func (c *change) post(ctx context.Context, gateID string, action store.OutboxAction) error {
	post := Post{&store.OutboxEntry{GateID: gateID, Action: action}, c}
	if action == store.OutboxRing {
		c.handOver(post)
	} else {
		c.starts = append(c.starts, post)
	}
	return c.Post(ctx, post.Entry)
}

func (c *change) handOver(post Post) {
	select {
	case c.relay <- post:
	default:
	}
}

func (c *change) update(ctx context.Context, call *store.Call, due time.Duration) error {
	c.touched = append(c.touched, call)
	return c.UpdateCall(ctx, call, due)
}

func (c *change) raisePolicy(ctx context.Context, workspace string) error {
	c.raised = true
	return c.RaisePolicy(ctx, workspace)
}
