package store

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	"github.com/holdpoint/holdpoint/internal/id"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// LatestGateEvents returns the ids of the newest events about a workspace's gates. It returns several,
// because transactions do not commit in the order of their ids.
func (q *Queries) LatestGateEvents(ctx context.Context, workspace string) ([]string, error) {
	return scalars[string](ctx, q, `SELECT id FROM journal WHERE workspace = $1 AND approval_id <> '' ORDER BY id DESC LIMIT 50`, workspace)
}

// Stories returns the decisions, answers and outcomes of these calls, oldest first.
func (q *Queries) Stories(ctx context.Context, workspace string, callIDs []string) ([]*holdpointv1.Event, error) {
	encoded, err := scalars[[]byte](ctx, q, `SELECT record FROM journal
		WHERE call_id = ANY($2) AND workspace = $1 AND kind <> 'notification' ORDER BY id`, pgx.QueryExecModeCacheDescribe, workspace, callIDs)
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

// Volume counts the calls of one period by verdict. A call that was held counts as held, whatever came after.
type Volume struct {
	Allowed, Held, Denied int
}

// Volumes counts calls in each period between two neighbouring edges. An empty requester means everybody.
func (q *Queries) Volumes(ctx context.Context, workspace, requester string, edges []time.Time) ([]*Volume, error) {
	floors := make([]string, len(edges))
	for i, edge := range edges {
		floors[i] = id.Floor(eventPrefix, edge)
	}
	var w where
	w.args = []any{floors[:len(floors)-1], floors[1:]}
	w.add("workspace = ? AND id >= period.since AND id < period.until", workspace)
	w.given("requester = lower(?)", requester)
	return all[Volume](ctx, q, `SELECT allowed, held, denied
		FROM unnest($1::text[], $2::text[]) AS period (since, until), LATERAL (
			SELECT count(*) FILTER (WHERE outcome = 'allow' AND approval_id = '') AS allowed,
				count(*) FILTER (WHERE outcome = 'hold') AS held,
				count(*) FILTER (WHERE outcome = 'deny' AND approval_id = '') AS denied
			FROM journal WHERE kind = 'decision' AND `+strings.Join(w.conditions, " AND ")+`) counts
		ORDER BY since`, append([]any{pgx.QueryExecModeCacheDescribe}, w.args...)...)
}
