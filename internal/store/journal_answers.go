package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/holdpoint/holdpoint/internal/id"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

const (
	hoursInDay = 24

	isResolution = `kind = 'resolution'`
)

// Answers counts how gates ended: those of one rule or, where Rule is empty, those that waited equally long.
type Answers struct {
	Rule     string `json:"rule"`
	Seconds  int64  `json:"seconds"`
	Approved int    `json:"approved"`
	Denied   int    `json:"denied"`
	Lapsed   int    `json:"lapsed"`
}

// Wait is how long the gates waited, rounded down to whole seconds, minutes or hours, and from two days on to days.
func (a *Answers) Wait() time.Duration { return time.Duration(a.Seconds) * time.Second }

// Decided counts the gates that a person ended.
func (a *Answers) Decided() int { return a.Approved + a.Denied }

func roundWait(wait time.Duration) time.Duration {
	const day = hoursInDay * time.Hour
	switch {
	case wait < time.Minute:
		return max(wait, 0).Truncate(time.Second)
	case wait < time.Hour:
		return wait.Truncate(time.Minute)
	case wait < 2*day:
		return wait.Truncate(time.Hour)
	}
	return wait.Truncate(day)
}

// answersOf returns what one event adds to the counts, times sign.
func answersOf(e *holdpointv1.Event, sign int) []Answers {
	var byRule Answers
	switch {
	case e.GetReason() == string(GateExpired):
		byRule.Lapsed = sign
	case e.GetOutcome() == string(GateApproved):
		byRule.Approved = sign
	case e.GetOutcome() == string(GateDenied):
		byRule.Denied = sign
	default:
		return nil // A withdrawal, or a vote short of the quorum.
	}
	byWait := byRule
	byWait.Seconds = int64(roundWait(id.Time(e.GetId()).Sub(id.Time(e.GetApprovalId()))) / time.Second)
	// A gate that waited for a credential or for a tool's own form has no rule.
	if byRule.Rule = fmt.Sprintf("%."+facetLength+"s", storable(e.GetRule())); byRule.Rule == "" {
		return []Answers{byWait}
	}
	return []Answers{byWait, byRule}
}

// summariseAnswers adds the answers after one position and up to another to the summary, or with a sign of -1 takes them off.
func (q *Queries) summariseAnswers(ctx context.Context, workspace string, after, upTo int64, sign int) error {
	events, err := q.events(ctx, `SELECT record FROM (SELECT * FROM journal WHERE workspace = $1 AND seq > $2 AND seq <= $3 OFFSET 0) batch
		WHERE `+isResolution, pgx.QueryExecModeCacheDescribe, workspace, after, upTo)
	if len(events) == 0 || err != nil {
		return err
	}
	if err := q.indexDeciders(ctx, workspace, events, sign); err != nil {
		return err
	}
	return q.countAnswers(ctx, workspace, events, sign)
}

func (q *Queries) countAnswers(ctx context.Context, workspace string, events []*holdpointv1.Event, sign int) error {
	type row struct {
		Answers
		Requester string `json:"requester"`
		Hours     int64  `json:"hours"`
		Hour      int64  `json:"hour"`
	}
	var rows []row
	for _, e := range events {
		hour := hourOf(id.Time(e.GetId()))
		for _, a := range answersOf(e, sign) {
			for _, requester := range slices.Compact([]string{"", storable(e.GetUser())}) {
				rows = append(rows, row{a, requester, 1, hour}, row{a, requester, hoursInDay, hour - hour%hoursInDay})
			}
		}
	}
	encoded, err := json.Marshal(rows)
	if err != nil {
		return err
	}
	const changes = `json_populate_recordset(NULL::journal_answers, $2)`
	err = q.exec(ctx, `INSERT INTO journal_answers AS a
		SELECT $1, requester, hours, hour, rule, seconds, sum(approved), sum(denied), sum(lapsed) FROM `+changes+` GROUP BY 2, 3, 4, 5, 6
		ON CONFLICT ON CONSTRAINT journal_answers_pkey DO UPDATE
		SET approved = a.approved + excluded.approved, denied = a.denied + excluded.denied, lapsed = a.lapsed + excluded.lapsed`, workspace, encoded)
	if err != nil || sign > 0 {
		return err
	}
	return q.exec(ctx, `DELETE FROM journal_answers WHERE workspace = $1 AND approved + denied + lapsed = 0
		AND (requester, hours, hour) IN (SELECT requester, hours, hour FROM `+changes+`)`, workspace, encoded)
}

// Answers counts how gates have ended since the start of an hour, in order of rule and then of wait.
// Each gate is counted under its wait, and again under its rule if it has one. An empty requester means everybody.
func (s *Store) Answers(ctx context.Context, workspace, requester string, since time.Time) (sums []*Answers, err error) {
	requester, hours := storable(strings.ToLower(requester)), 1
	if hourOf(since)%hoursInDay == 0 {
		hours = hoursInDay
	}
	var recent []*holdpointv1.Event
	err = s.Read(ctx, func(q *Queries) error {
		if sums, err = all[Answers](ctx, q, `SELECT rule, seconds,
				sum(approved)::bigint AS approved, sum(denied)::bigint AS denied, sum(lapsed)::bigint AS lapsed
			FROM journal_answers WHERE workspace = $1 AND requester = $2 AND hours = $3 AND hour >= $4 GROUP BY 1, 2`,
			workspace, requester, hours, hourOf(since)); err != nil {
			return err
		}
		recent, err = q.events(ctx, `SELECT record FROM `+unsummarised+` WHERE `+isResolution+` AND $2 IN ('', requester) AND id >= $3`,
			pgx.QueryExecModeCacheDescribe, workspace, requester, id.Floor(eventPrefix, since))
		return err
	})
	for _, e := range recent {
		for _, a := range answersOf(e, 1) {
			sums = append(sums, &a)
		}
	}
	return merged(sums), err
}

func merged(parts []*Answers) []*Answers {
	sums := map[Answers]*Answers{}
	for _, part := range parts {
		key := Answers{Rule: part.Rule, Seconds: part.Seconds}
		if sum := sums[key]; sum != nil {
			sum.Approved, sum.Denied, sum.Lapsed = sum.Approved+part.Approved, sum.Denied+part.Denied, sum.Lapsed+part.Lapsed
		} else {
			sums[key] = part
		}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b *Answers) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Seconds, b.Seconds))
	})
}
