package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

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

// events runs a query for records.
func (q *Queries) events(ctx context.Context, sql string, args ...any) ([]*holdpointv1.Event, error) {
	encoded, err := scalars[[]byte](ctx, q, sql, args...)
	events := make([]*holdpointv1.Event, len(encoded))
	for i, data := range encoded {
		var record holdpointv1.JournalRecord
		if err := proto.Unmarshal(data, &record); err != nil {
			return nil, err
		}
		events[i] = record.GetEvent()
	}
	return events, err
}
