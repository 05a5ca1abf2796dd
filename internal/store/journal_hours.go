package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdpoint/holdpoint/internal/id"
)

// facetLength keeps a facet within what an index entry holds. It leaves the longest mail address whole.
const facetLength = "400"

const (
	hourOfEvent = `('x' || substr(id, 5, 12))::bit(48)::bigint / 3600000`

	verdictCounts = `count(*) FILTER (WHERE kind = 'decision' AND outcome = 'allow' AND approval_id = '') AS allowed,
		count(*) FILTER (WHERE kind = 'decision' AND outcome = 'hold') AS held,
		count(*) FILTER (WHERE kind = 'decision' AND outcome = 'deny' AND approval_id = '') AS denied`

	// unsummarised is the events of workspace $1 that the summary has yet to cover, usually those of the last
	// seconds. The upper bound and OFFSET keep the planner on the index by position, whatever is asked of them.
	unsummarised = `(SELECT * FROM journal WHERE workspace = $1
		AND seq > (SELECT coalesce(max(seq), 0) FROM journal_summarised WHERE workspace = $1)
		AND seq <= (SELECT max(seq) FROM journal WHERE workspace = $1) OFFSET 0) recent`
)

func hourOf(t time.Time) int64 { return t.Unix() / 3600 }

// SummarisedSeq returns the position up to which a workspace's events are summarised.
func (q *Queries) SummarisedSeq(ctx context.Context, workspace string) (int64, error) {
	return scalar[int64](ctx, q, `SELECT coalesce(max(seq), 0) FROM journal_summarised WHERE workspace = $1`, workspace)
}

// Summarise adds up to limit events to the summary, none past a settled position, and returns the position that
// it has reached. The transaction must hold LockSeals.
func (q *Queries) Summarise(ctx context.Context, workspace string, upTo int64, limit int) (int64, error) {
	after, err := q.SummarisedSeq(ctx, workspace)
	if err != nil || after >= upTo {
		return after, err
	}
	reached, err := scalar[int64](ctx, q, `WITH alike AS (
			SELECT `+hourOfEvent+` AS hour, requester, server, source, tool, reason,
				min(id) AS first_id, max(id) AS last_id, max(seq) AS last_seq, `+verdictCounts+`
			FROM (SELECT * FROM journal WHERE workspace = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4) batch
			GROUP BY 1, 2, 3, 4, 5, 6),
		added AS (
			INSERT INTO journal_hours AS h
			SELECT $1, left(facet, `+facetLength+`), hour, min(first_id), max(last_id), max(last_seq), sum(allowed), sum(held), sum(denied)
			FROM alike, unnest(ARRAY['', 'requester=' || requester, 'server=' || server, 'source=' || source, 'tool=' || tool, 'reason=' || reason]) facet
			GROUP BY 2, 3
			ON CONFLICT (workspace, facet, hour) DO UPDATE SET first_id = least(h.first_id, excluded.first_id),
				last_id = greatest(h.last_id, excluded.last_id), last_seq = excluded.last_seq,
				allowed = h.allowed + excluded.allowed, held = h.held + excluded.held, denied = h.denied + excluded.denied)
		INSERT INTO journal_summarised SELECT $1, coalesce(max(last_seq), $3) FROM alike
		ON CONFLICT (workspace) DO UPDATE SET seq = excluded.seq RETURNING seq`, pgx.QueryExecModeCacheDescribe, workspace, after, upTo, limit)
	if err != nil {
		return after, err
	}
	return reached, q.summariseAnswers(ctx, workspace, after, reached, 1)
}

// TrimSummary deletes the hours whose events all lie under a seal or before it, and takes those events' answers
// off the counts. The transaction must hold LockSeals, and go on to delete the events.
func (q *Queries) TrimSummary(ctx context.Context, start *Seal) error {
	summarised, err := q.SummarisedSeq(ctx, start.Workspace)
	if err != nil {
		return err
	}
	if err := q.summariseAnswers(ctx, start.Workspace, 0, min(summarised, start.LastSeq), -1); err != nil {
		return err
	}
	return q.exec(ctx, `DELETE FROM journal_hours WHERE workspace = $1 AND hour <= $2 AND last_seq <= $3`,
		start.Workspace, hourOf(id.Time(start.NewestID)), start.LastSeq)
}

// facets returns the filter's values that the journal has no index for, the likeliest to be rare first.
// A call or a gate has so few events that it needs none.
func (f JournalFilter) facets() []string {
	if f.CallID != "" || f.ApprovalID != "" {
		return nil
	}
	return slices.DeleteFunc([]string{"tool=" + f.Tool, "reason=" + f.Reason, "source=" + f.Source, "server=" + f.Server},
		func(facet string) bool { return strings.Index(facet, "=") == len(facet)-1 })
}

// newestWithin returns a query for the records of one page, which looks only at the stretches of the journal
// in which all the facets occur. The first value in events is the workspace.
func newestWithin(events where, facets []string, since, until time.Time, limit int) (string, []any) {
	const facet = `facet = left(?, ` + facetLength + `)`
	hours := where{args: events.args}
	hours.add("workspace = $1 AND hour BETWEEN ? AND ? AND "+facet, hourOf(since), hourOf(until), storable(facets[0]))
	for _, other := range facets[1:] {
		hours.add("EXISTS (SELECT FROM journal_hours WHERE workspace = $1 AND hour = h.hour AND "+facet+")", storable(other))
	}
	most := " LIMIT " + strconv.Itoa(limit)
	page, _ := events.newest("id", limit)
	// The hours come in order and so do each one's events, so the join stops as soon as the page is full.
	return `SELECT record FROM (
			(SELECT id, record
			FROM (SELECT hour, first_id, last_id FROM journal_hours h WHERE ` + strings.Join(hours.conditions, " AND ") + ` ORDER BY hour DESC) hours,
				LATERAL (SELECT id, record FROM (SELECT * FROM journal WHERE id BETWEEN first_id AND last_id) stretch` + page + `) found
			ORDER BY hour DESC` + most + `)
			UNION (SELECT id, record FROM ` + unsummarised + page + `)) pages
		ORDER BY id DESC` + most, append([]any{pgx.QueryExecModeCacheDescribe}, hours.args...)
}

// Volume counts the calls of one period by verdict. A call that was held counts as held, whatever came after.
type Volume struct {
	Allowed, Held, Denied int
}

// Volumes counts calls in each of a row of periods, which start on the hour and last whole hours.
// An empty requester means everybody.
func (q *Queries) Volumes(ctx context.Context, workspace, requester string, since time.Time, step time.Duration, steps int) ([]*Volume, error) {
	return all[Volume](ctx, q, `SELECT coalesce(allowed, 0) AS allowed, coalesce(held, 0) AS held, coalesce(denied, 0) AS denied
		FROM generate_series(0, $5 - 1) step LEFT JOIN (
			SELECT (hour - $3) / $4 AS step, sum(allowed)::bigint AS allowed, sum(held)::bigint AS held, sum(denied)::bigint AS denied FROM (
				SELECT hour, allowed, held, denied FROM journal_hours
				WHERE workspace = $1 AND facet = CASE $2 WHEN '' THEN '' ELSE 'requester=' || lower($2) END
				UNION ALL SELECT `+hourOfEvent+`, `+verdictCounts+` FROM `+unsummarised+` WHERE $2 = '' OR requester = lower($2) GROUP BY 1) hours
			WHERE hour >= $3 GROUP BY 1) counts USING (step)
		ORDER BY step`, pgx.QueryExecModeCacheDescribe, workspace, storable(requester), hourOf(since), int64(step/time.Hour), steps)
}
