package store

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/holdpoint/holdpoint/internal/id"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

const eventPrefix = "evt"

var endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// Record gives an event its id and time. Arguments, where the workspace keeps them, are sealed beside it.
func (q *Queries) Record(event *holdpointv1.Event, arguments []byte) *holdpointv1.JournalRecord {
	event.Id = id.New(eventPrefix)
	return &holdpointv1.JournalRecord{Event: event, SealedArguments: q.box.Seal(event.Id, arguments)}
}

// KeptArguments returns the arguments that were kept with a record, or nil.
func (q *Queries) KeptArguments(record *holdpointv1.JournalRecord) ([]byte, error) {
	return q.box.Open(record.GetEvent().GetId(), record.GetSealedArguments())
}

// Journal writes one event, as part of the change that it reports.
func (q *Queries) Journal(ctx context.Context, event *holdpointv1.Event) error {
	return q.Append(ctx, q.Record(event, nil))
}

// Append writes new records in one statement.
func (q *Queries) Append(ctx context.Context, records ...*holdpointv1.JournalRecord) error {
	return q.appendRecords(ctx, insertRecords, records)
}

// AppendAgain is Append for records that may have been written already, which costs PostgreSQL more.
func (q *Queries) AppendAgain(ctx context.Context, records ...*holdpointv1.JournalRecord) error {
	return q.appendRecords(ctx, insertRecords+` ON CONFLICT DO NOTHING`, records)
}

const insertRecords = `INSERT INTO journal
	(workspace, id, kind, outcome, reason, requester, agent, server, source, tool, call_id, approval_id, record)
	SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[],
		$8::text[], $9::text[], $10::text[], $11::text[], $12::text[], $13::bytea[])`

func (q *Queries) appendRecords(ctx context.Context, sql string, records []*holdpointv1.JournalRecord) error {
	const texts = 12
	cells, encoded := make([]string, texts*len(records)), make([][]byte, len(records))
	for row, record := range records {
		e := record.GetEvent()
		for column, value := range [texts]string{
			e.Workspace, e.Id, e.Kind, e.Outcome, e.Reason, e.User, e.Agent, e.Server, e.Source, e.Tool, e.CallId, e.ApprovalId,
		} {
			cells[column*len(records)+row] = storable(value)
		}
		var err error
		if encoded[row], err = proto.Marshal(record); err != nil {
			return err
		}
	}
	args := make([]any, 0, texts+1)
	for column := range texts {
		args = append(args, cells[column*len(records):][:len(records)])
	}
	return q.exec(ctx, sql, append(args, encoded)...)
}

// JournalFilter selects events. Its empty fields select everything.
type JournalFilter struct {
	Kind       string    `query:"kind" doc:"decision, resolution, outcome, access, change, refusal, notification or run"`
	Outcome    string    `query:"outcome"`
	Reason     string    `query:"reason"`
	User       string    `query:"user"`
	Agent      string    `query:"agent"`
	Server     string    `query:"server"`
	Source     string    `query:"source"`
	Tool       string    `query:"tool"`
	CallID     string    `query:"call_id"`
	ApprovalID string    `query:"approval_id"`
	Gates      bool      `query:"gates" doc:"Only events about held calls."`
	Since      time.Time `query:"since"`
	Until      time.Time `query:"until"`
}

// latest returns a time that no selected event older than the event before is after.
func (f JournalFilter) latest(before string) time.Time {
	latest := cmp.Or(f.Until, endOfTime)
	if at := id.Time(before); at.UnixMilli() > 0 && at.Before(latest) {
		return at
	}
	return latest
}

// Records returns up to limit matching records older than the event before, newest first.
func (q *Queries) Records(ctx context.Context, workspace string, f JournalFilter, before string, limit int) ([]*holdpointv1.JournalRecord, error) {
	var w where
	w.add("workspace = ?", workspace)
	w.given("kind = ?", f.Kind)
	w.given("outcome = ?", f.Outcome)
	w.given("reason = ?", f.Reason)
	w.given("requester = lower(?)", f.User)
	w.given("agent = ?", f.Agent)
	w.given("server = ?", f.Server)
	w.given("source = ?", f.Source)
	w.given("tool = ?", f.Tool)
	w.given("call_id = ?", f.CallID)
	w.given("approval_id = ?", f.ApprovalID)
	w.given("id < ?", before)
	if f.Gates {
		w.add("approval_id <> ''")
	}
	if !f.Since.IsZero() {
		w.add("id >= ?", id.Floor(eventPrefix, f.Since))
	}
	if !f.Until.IsZero() {
		w.add("id < ?", id.Floor(eventPrefix, f.Until))
	}
	page, args := w.newest("id", limit)
	sql := `SELECT record FROM journal` + page
	if facets := f.facets(); len(facets) > 0 {
		sql, args = newestWithin(w, facets, f.Since, f.latest(before), limit)
	}
	return q.records(ctx, sql, args...)
}

// records runs a query for records.
func (q *Queries) records(ctx context.Context, sql string, args ...any) ([]*holdpointv1.JournalRecord, error) {
	encoded, err := scalars[[]byte](ctx, q, sql, args...)
	records := make([]*holdpointv1.JournalRecord, len(encoded))
	for i, data := range encoded {
		records[i] = new(holdpointv1.JournalRecord)
		if err := proto.Unmarshal(data, records[i]); err != nil {
			return nil, err
		}
	}
	return records, err
}
