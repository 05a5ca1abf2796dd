package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// A search reads gates newest first, a stretch at a time, for as long as each stretch has enough matches.
// After that it asks the index of terms, whose cost is the number of matches. PostgreSQL cannot make
// this choice: its statistics do not say which terms go together, or how old their gates are.
const (
	stretchSlack  = 200
	enoughMatches = 8
)

// GateFilter selects gates. Its empty fields select everything.
type GateFilter struct {
	// Pending and Ended select gates that can still be decided, and those that cannot.
	Pending, Ended bool

	// Audience selects gates that have any of these labels.
	Audience []string

	// Except leaves out the approvals that have any of these labels.
	Except []string

	Subject string
	Kind    GateKind

	// These select by the gate's call. Tool is a served name or a real one.
	Requester, Agent, Server, Source, Tool, RunID string
}

// terms returns the text search query for the filter, or nothing if every gate matches.
// The database gives each gate its terms, in give_gate_terms.
func (f GateFilter) terms(workspace string) string {
	anyOf := func(name string, values ...string) string {
		terms := make([]string, len(values))
		for i, value := range values {
			terms[i] = fmt.Sprintf("%.8x", sha256.Sum256([]byte(workspace+" "+name+"="+value)))
		}
		return "(" + strings.Join(terms, "|") + ")"
	}
	var required []string
	for _, given := range [][2]string{
		{"kind", string(f.Kind)}, {"requester", strings.ToLower(f.Requester)}, {"agent", f.Agent},
		{"server", f.Server}, {"source", f.Source}, {"tool", f.Tool}, {"run", f.RunID},
	} {
		if given[1] != "" {
			required = append(required, anyOf(given[0], given[1]))
		}
	}
	if len(f.Audience) > 0 {
		required = append(required, anyOf("audience", f.Audience...))
	}
	if len(f.Except) > 0 {
		required = append(required, "!("+anyOf("audience", f.Except...)+"&"+anyOf("kind", string(GateApproval))+")")
	}
	return strings.Join(required, "&")
}

// among returns the conditions that an index in order of time serves.
func (f GateFilter) among(workspace, before string) (w where) {
	w.add("workspace = ?", workspace)
	if f.Pending {
		w.add("status = 'pending' AND expires_at > now()")
	}
	if f.Ended {
		w.add("status <> 'pending'")
	}
	w.given("subject = ?", f.Subject)
	w.given("id < ?", before)
	return w
}

// Gates returns up to limit of a workspace's gates older than the gate before, newest first.
func (q *Queries) Gates(ctx context.Context, workspace string, f GateFilter, before string, limit int) ([]*Gate, error) {
	terms := f.terms(workspace)
	if terms == "" {
		w := f.among(workspace, before)
		page, args := w.newest("id", limit)
		return q.gates(ctx, page, args...)
	}
	var gates []*Gate
	for {
		found, last, err := q.gatesOfStretch(ctx, f.among(workspace, before), terms, limit-len(gates))
		if gates, before = append(gates, found...), last; err != nil || last == "" || len(gates) == limit {
			return gates, err
		}
		if len(found) < enoughMatches {
			found, err = q.gatesByTerms(ctx, f, f.among(workspace, before), terms, limit-len(gates))
			return append(gates, found...), err
		}
	}
}

// gatesOfStretch returns up to limit matches among the newest gates, and the id of the stretch's last gate if it got there.
func (q *Queries) gatesOfStretch(ctx context.Context, w where, terms string, limit int) (found []*Gate, last string, err error) {
	type candidate struct {
		Gate
		Matches, IsLast bool
	}
	length := limit + stretchSlack
	stretch, args := w.newest("id", length)
	rows, err := all[candidate](ctx, q, fmt.Sprintf(`SELECT %s, matches, is_last FROM (
			SELECT * FROM (
				SELECT id AS picked, matches, row_number() OVER () = %d AS is_last
				FROM (SELECT id, terms @@ (SELECT $%d::text::tsquery) AS matches FROM gates%s) stretch) numbered
			WHERE matches OR is_last LIMIT %d) few,
			LATERAL (SELECT * FROM gates WHERE id = picked OFFSET 0) gate
		ORDER BY id DESC`, gateColumns, length, len(args), stretch, limit), append(args, terms)...)
	if err != nil {
		return nil, "", err
	}
	for _, row := range rows {
		if row.Matches {
			found = append(found, &row.Gate)
		}
		if row.IsLast {
			last = row.ID
		}
	}
	found, err = q.openCards(found)
	return found, last, err
}

// gatesByTerms keeps the planner on the index of terms: the subquery hides their value, and OFFSET the other conditions.
func (q *Queries) gatesByTerms(ctx context.Context, f GateFilter, w where, terms string, limit int) ([]*Gate, error) {
	page, args := w.newest("id", limit)
	var parts []string
	for _, index := range []struct {
		status   string
		excluded bool
	}{{"=", f.Ended}, {"<>", f.Pending}} {
		if !index.excluded {
			parts = append(parts, `(SELECT id, workspace, status, subject, expires_at FROM gates
				WHERE status `+index.status+` 'pending' AND terms @@ (SELECT $`+strconv.Itoa(len(args))+`::text::tsquery) OFFSET 0)`)
		}
	}
	return q.gates(ctx, ` WHERE id = ANY(ARRAY(SELECT id FROM (`+strings.Join(parts, " UNION ALL ")+`) found`+page+`)) ORDER BY id DESC`,
		append(args, terms)...)
}
