package store

import "context"

// UnannouncedGates returns, in order, the ids of up to limit waiting gates after the given one that have never had a notice, or only dropped ones.
func (q *Queries) UnannouncedGates(ctx context.Context, after string, limit int) ([]string, error) {
	return scalars[string](ctx, q, `SELECT id FROM gates g WHERE status = 'pending' AND expires_at > now() AND id > $1
		AND NOT EXISTS (SELECT FROM notices WHERE gate_id = g.id AND status <> 'dropped') ORDER BY id LIMIT $2`, after, limit)
}
