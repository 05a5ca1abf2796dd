package store

import (
	"context"
	"time"
)

// CountAttempt adds one to the named count, which starts again after window, and returns it.
func (q *Queries) CountAttempt(ctx context.Context, name []byte, window time.Duration) (int, error) {
	return scalar[int](ctx, q, `INSERT INTO attempts AS a (name, count, expires_at) VALUES ($1, 1, now() + $2)
		ON CONFLICT (name) DO UPDATE SET
			count = CASE WHEN a.expires_at > now() THEN a.count + 1 ELSE 1 END,
			expires_at = CASE WHEN a.expires_at > now() THEN a.expires_at ELSE excluded.expires_at END
		RETURNING count`, name, window)
}

// ForgiveAttempt takes back one attempt.
func (q *Queries) ForgiveAttempt(ctx context.Context, name []byte) error {
	return q.exec(ctx, `UPDATE attempts SET count = count - 1 WHERE name = $1 AND count > 0`, name)
}
