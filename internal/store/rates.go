package store

import (
	"context"
	"crypto/sha256"
	"time"
)

// TakeRate counts one call if fewer than calls were counted in the last period, and reports whether it did.
// The window slides, and the count is exact across replicas.
func (s *Store) TakeRate(ctx context.Context, counter string, calls int, period time.Duration) (taken bool, err error) {
	name := sha256.Sum256([]byte(counter))
	err = s.Pipeline(ctx, func(q *Queries) error {
		if err := q.advisoryLock(ctx, "rate "+storable(counter)); err != nil {
			return err
		}
		taken, err = q.changed(ctx, `INSERT INTO rate_hits (counter, n, expires_at)
			SELECT $1, next.n, clock_timestamp() + $3::interval
			FROM (SELECT coalesce(max(n), 0) + 1 AS n FROM rate_hits WHERE counter = $1) next
			WHERE NOT EXISTS (SELECT FROM rate_hits WHERE counter = $1 AND n = next.n - $2 AND expires_at > clock_timestamp())`,
			name[:], calls, period)
		return err
	})
	return taken && err == nil, err
}
