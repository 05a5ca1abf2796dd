package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// LatestGateEvents returns the ids of the newest events about a workspace's gates. It returns several,
// because transactions do not commit in the order of their ids.
func (q *Queries) LatestGateEvents(ctx context.Context, workspace string) ([]string, error) {
	return scalars[string](ctx, q, `SELECT id FROM journal WHERE workspace = $1 AND approval_id <> '' ORDER BY id DESC LIMIT 50`, workspace)
}

// Stories returns the decisions, answers and outcomes of these calls, oldest first.
func (q *Queries) Stories(ctx context.Context, workspace string, callIDs []string) ([]*holdpointv1.Event, error) {
	return q.events(ctx, `SELECT record FROM journal
		WHERE call_id = ANY($2) AND workspace = $1 AND kind <> 'notification' ORDER BY id`, pgx.QueryExecModeCacheDescribe, workspace, callIDs)
}

// events is records without the arguments that they keep.
func (q *Queries) events(ctx context.Context, sql string, args ...any) ([]*holdpointv1.Event, error) {
	records, err := q.records(ctx, sql, args...)
	events := make([]*holdpointv1.Event, len(records))
	for i, record := range records {
		events[i] = record.GetEvent()
	}
	return events, err
}
