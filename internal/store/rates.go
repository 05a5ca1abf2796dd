package store

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"
)

const rateTimeout = 10 * time.Second

// rate is a counter with its limit.
type rate struct {
	counter string
	calls   int
	period  time.Duration
}

// rateBatch is calls that are counted in one transaction. The first taken of them fit.
type rateBatch struct {
	asked, taken int
	err          error
	done         chan struct{}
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
	r := rate{counter, calls, period}
	batch, place, idle := s.rates.join(r)
	if idle {
		go s.countBatches(context.WithoutCancel(ctx), r)
	}
	select {
	case <-batch.done:
		return batch.err == nil && place < batch.taken, batch.err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// join takes a place in the rate's next batch. Idle says that nobody is counting the rate yet.
func (q *rateQueues) join(r rate) (batch *rateBatch, place int, idle bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch, busy := q.next[r]
	if batch == nil {
		batch = &rateBatch{done: make(chan struct{})}
		q.next[r] = batch
	}
	batch.asked++
	return batch, batch.asked - 1, !busy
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
		batch.taken, batch.err = s.count(ctx, r, batch.asked)
		close(batch.done)
	}
}

// count counts as many of asked calls as fit. Hit n fits once hit n - calls has expired.
func (s *Store) count(ctx context.Context, r rate, asked int) (taken int, err error) {
	ctx, cancel := context.WithTimeout(ctx, rateTimeout)
	defer cancel()
	name := sha256.Sum256([]byte(r.counter))
	err = s.Pipeline(ctx, func(q *Queries) error {
		if err := q.advisoryLock(ctx, "rate "+storable(r.counter)); err != nil {
			return err
		}
		taken, err = scalar[int](ctx, q, `WITH counted AS MATERIALIZED (
				SELECT coalesce((SELECT n FROM rate_hits WHERE counter = $1 ORDER BY n DESC LIMIT 1), 0) AS last),
			added AS (
				INSERT INTO rate_hits (counter, n, expires_at)
				SELECT $1, n, clock_timestamp() + $3::interval FROM counted, generate_series(last + 1, least(last + $4, (
					SELECT n + $2 - 1 FROM rate_hits WHERE counter = $1 AND n > last - $2 AND n <= last - $2 + $4
						AND expires_at > clock_timestamp() ORDER BY n LIMIT 1))) n
				RETURNING n)
			SELECT count(*) FROM added`, name[:], r.calls, r.period, min(asked, r.calls))
		return err
	})
	return taken, err
}
