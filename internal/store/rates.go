package store

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"
	"time"
)

const (
	rateTimeout = 10 * time.Second

	// ticketLasts is how long a counted ticket lets its twins in. After that they find the stored call instead.
	ticketLasts = time.Minute
)

// rate is a counter with its limit.
type rate struct {
	counter string
	calls   int
	period  time.Duration
}

// rateBatch is requests that are counted in one transaction. Each has a ticket, which may be empty.
type rateBatch struct {
	tickets []string
	fits    []bool
	err     error
	done    chan struct{}
}

// rateQueues has an entry for each rate that is being counted: the batch that goes next, or nil.
type rateQueues struct {
	mu   sync.Mutex
	next map[rate]*rateBatch
}

// TakeRate counts one call if fewer than calls were counted in the last period, and reports whether it did.
// The window slides, and the count is exact across replicas. Calls that come while others are being counted
// share the next commit. After an error, the call may have been counted.
func (s *Store) TakeRate(ctx context.Context, counter string, calls int, period time.Duration) (taken bool, err error) {
	return s.TakeRateOnce(ctx, counter, calls, period, "")
}

// TakeRateOnce is TakeRate for a request that may have twins. Those that bring one ticket are counted as one call.
func (s *Store) TakeRateOnce(ctx context.Context, counter string, calls int, period time.Duration, ticket string) (taken bool, err error) {
	r := rate{counter, calls, period}
	batch, place, idle := s.rates.join(r, ticket)
	if idle {
		go s.countBatches(context.WithoutCancel(ctx), r)
	}
	select {
	case <-batch.done:
		return batch.err == nil && batch.fits[place], batch.err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// join takes a place in the rate's next batch, or shares its twin's. Idle says that nobody is counting the rate yet.
func (q *rateQueues) join(r rate, ticket string) (batch *rateBatch, place int, idle bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch, busy := q.next[r]
	if batch == nil {
		batch = &rateBatch{done: make(chan struct{})}
		q.next[r] = batch
	}
	if place = slices.Index(batch.tickets, ticket); ticket == "" || place < 0 {
		place, batch.tickets = len(batch.tickets), append(batch.tickets, ticket)
	}
	return batch, place, !busy
}

// pop closes the rate's next batch to newcomers and returns it. With none, the rate is idle again.
func (q *rateQueues) pop(r rate) *rateBatch {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.next[r]
	if q.next[r] = nil; batch == nil {
		delete(q.next, r)
	}
	return batch
}

func (s *Store) countBatches(ctx context.Context, r rate) {
	for batch := s.rates.pop(r); batch != nil; batch = s.rates.pop(r) {
		batch.fits, batch.err = s.count(ctx, r, batch.tickets)
		close(batch.done)
	}
}

// count reports, for each ticket, whether it was counted just now or lately.
func (s *Store) count(ctx context.Context, r rate, tickets []string) (fits []bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, rateTimeout)
	defer cancel()
	name := sha256.Sum256([]byte(r.counter))
	err = s.Pipeline(ctx, func(q *Queries) error {
		if err := q.advisoryLock(ctx, "rate "+storable(r.counter)); err != nil {
			return err
		}
		counted, err := q.countedTickets(ctx, name[:], r, tickets)
		if err != nil {
			return err
		}
		isCounted := func(ticket string) bool { return slices.Contains(counted, ticket) }
		room, err := q.addHits(ctx, name[:], r, slices.DeleteFunc(slices.Clone(tickets), isCounted))
		for _, ticket := range tickets {
			fits = append(fits, isCounted(ticket) || room > 0)
			if !isCounted(ticket) {
				room--
			}
		}
		return err
	})
	return fits, err
}

func (q *Queries) countedTickets(ctx context.Context, name []byte, r rate, tickets []string) ([]string, error) {
	if slices.Max(tickets) == "" {
		return nil, nil
	}
	// OFFSET keeps the planner on the index by ticket.
	return scalars[string](ctx, q, `SELECT ticket FROM (SELECT * FROM rate_hits WHERE ticket = ANY($2) OFFSET 0) hits
		WHERE counter = $1 AND expires_at > clock_timestamp() + $3::interval`, name, tickets, max(r.period-ticketLasts, 0))
}

// addHits adds a hit for as many of the first tickets as fit, and returns how many. Hit n fits once hit n - calls has expired.
func (q *Queries) addHits(ctx context.Context, name []byte, r rate, tickets []string) (int, error) {
	return scalar[int](ctx, q, `WITH counted AS MATERIALIZED (
			SELECT coalesce((SELECT n FROM rate_hits WHERE counter = $1 ORDER BY n DESC LIMIT 1), 0) AS last),
		added AS (
			INSERT INTO rate_hits (counter, n, expires_at, ticket)
			SELECT $1, n, clock_timestamp() + $3::interval, nullif(($5::text[])[n - last], '')
			FROM counted, generate_series(last + 1, least(last + $4, (
				SELECT n + $2 - 1 FROM rate_hits WHERE counter = $1 AND n > last - $2 AND n <= last - $2 + $4
					AND expires_at > clock_timestamp() ORDER BY n LIMIT 1))) n
			RETURNING n)
		SELECT count(*) FROM added`, name, r.calls, r.period, min(len(tickets), r.calls), tickets)
}
