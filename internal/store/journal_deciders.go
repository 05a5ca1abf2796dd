package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// indexDeciders notes who gave each of these answers, or with a sign of -1 forgets it.
func (q *Queries) indexDeciders(ctx context.Context, workspace string, events []*holdpointv1.Event, sign int) error {
	var deciders, ids []string
	for _, e := range events {
		if decider := e.GetResolution().GetDecidedBy(); decider != "" {
			deciders, ids = append(deciders, storable(decider)), append(ids, e.GetId())
		}
	}
	const rows = `SELECT $1::text, * FROM unnest($2::text[], $3::text[])`
	if sign < 0 {
		return q.exec(ctx, `DELETE FROM journal_deciders WHERE (workspace, decider, event_id) IN (`+rows+`)`, workspace, deciders, ids)
	}
	return q.exec(ctx, `INSERT INTO journal_deciders `+rows, workspace, deciders, ids)
}

// AnswersBy returns up to limit of the answers that a person gave, older than the event before, newest first.
func (q *Queries) AnswersBy(ctx context.Context, workspace, email, before string, limit int) ([]*holdpointv1.Event, error) {
	const afterEveryID = "~"
	events, err := q.events(ctx, `SELECT record FROM (SELECT event_id FROM journal_deciders
				WHERE workspace = $1 AND decider = $2 AND event_id < $3 ORDER BY event_id DESC LIMIT $4) page
			JOIN journal ON workspace = $1 AND id = event_id
		UNION ALL SELECT record FROM `+unsummarised+` WHERE `+isResolution+` AND id < $3`,
		pgx.QueryExecModeCacheDescribe, workspace, storable(email), storable(cmp.Or(before, afterEveryID)), limit)
	if err != nil {
		return nil, err
	}
	events = slices.DeleteFunc(events, func(e *holdpointv1.Event) bool { return email == "" || e.GetResolution().GetDecidedBy() != email })
	slices.SortFunc(events, func(a, b *holdpointv1.Event) int { return cmp.Compare(b.GetId(), a.GetId()) })
	return events[:min(len(events), limit)], nil
}
