package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

const (
	// memberGates and memberEvents are the member's share on either site. They are the oldest, so the hardest to find.
	memberGates  = 10
	memberEvents = 50
	rareTool     = "rare"

	eventsSpan = 28 * 24 * time.Hour
	seedBatch  = 5000
)

// seedGates holds a few calls for the member and one for the admins, and copies the last until the site has its share.
// A copy has its rows, encrypted as usual, and no workflow.
func (s *site) seedGates(ctx context.Context) (err error) {
	if s.waiting.ID != "" {
		return nil
	}
	for i := range memberGates {
		if _, err := s.agent.Hold(ctx, "up__other_0", fmt.Sprintf(`{"amount":%d}`, i)); err != nil {
			return err
		}
	}
	if s.waiting, err = (gateway{agent: s.agent}).hold(ctx); err != nil {
		return err
	}
	call, callErr := s.store.Call(ctx, s.waiting.ID)
	request, requestErr := s.store.CallRequest(ctx, s.waiting.ID)
	gate, gateErr := s.store.Gate(ctx, s.waiting.ApprovalID)
	arguments, argumentsErr := s.store.GateArguments(ctx, s.waiting.ApprovalID)
	if err := errors.Join(callErr, requestErr, gateErr, argumentsErr); err != nil {
		return err
	}
	err = s.store.Tx(ctx, func(q *store.Queries) error {
		for i := memberGates + 1; i < baseGates*s.scale; i++ {
			call.ID, gate.ID = id.New("call"), id.New("gate")
			call.KeyID, call.Fingerprint = fmt.Sprint("key_", i/baseGates), q.Digest([]byte(call.ID))
			call.ApprovalID, call.GateID, gate.CallID = gate.ID, gate.ID, call.ID
			if err := errors.Join(q.InsertCall(ctx, call, request, 0), q.InsertGate(ctx, gate, arguments)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = s.pool.Exec(ctx, "VACUUM ANALYZE calls, gates")
	return err
}

// hundredEvents makes real calls, and returns their events in the mix that the journal is filled with:
// a held call's, a denied call's, and allowed calls for the rest.
func (s *site) hundredEvents(ctx context.Context) ([]*holdpointv1.Event, error) {
	call := func(tool string, status int) error {
		_, err := driver.Fetch[driver.Call](ctx, s.agent, http.MethodPost, "/v1/calls", driver.CallBody(tool, arguments(smallArguments)), status)
		return err
	}
	began := time.Now()
	err := errors.Join(gateway{s.agent, s.admin.api}.atOnce(ctx), call("up__other_1", http.StatusForbidden), call("up__echo", http.StatusOK))
	if err != nil {
		return nil, err
	}
	page, err := driver.Fetch[items[*holdpointv1.Event]](ctx, s.admin.api, http.MethodGet, "/v1/journal?since="+began.UTC().Format(time.RFC3339Nano), "", http.StatusOK)
	if err != nil {
		return nil, err
	}
	allowed := slices.IndexFunc(page.Items, func(e *holdpointv1.Event) bool { return e.Kind == journal.KindDecision && e.Tool == "echo" })
	if allowed < 0 {
		return nil, errors.New("the journal lacks the allowed call")
	}
	slices.Reverse(page.Items)
	return append(slices.Repeat([]*holdpointv1.Event{page.Items[len(page.Items)-1-allowed]}, 100-len(page.Items)), page.Items...), nil
}

// seedEvents spreads the site's share of events over the last weeks, and waits until Holdpoint has sealed and summarised them.
func (s *site) seedEvents(ctx context.Context) error {
	if s.allowed > 0 {
		return nil
	}
	mix, err := s.hundredEvents(ctx)
	if err != nil {
		return err
	}
	count, oldest := baseEvents*s.scale, time.Now().Add(-eventsSpan)
	var batch []*holdpointv1.JournalRecord
	for i := range count {
		e := proto.CloneOf(mix[i%len(mix)])
		at := oldest.Add(eventsSpan / time.Duration(count) * time.Duration(i))
		e.Id, e.CallId = idAt("evt", at, i), idAt("call", at, i)
		if e.ApprovalId != "" {
			// The events of one held call share its ids.
			first := i - i%len(mix)
			at = oldest.Add(eventsSpan / time.Duration(count) * time.Duration(first))
			e.CallId, e.ApprovalId = idAt("call", at, count+first), idAt("gate", at, first)
		}
		if i < memberEvents {
			e.User, e.Tool = memberEmail, rareTool
		}
		if batch = append(batch, &holdpointv1.JournalRecord{Event: e}); len(batch) == seedBatch || i == count-1 {
			if err := s.store.Append(ctx, batch...); err != nil {
				return err
			}
			batch = nil
		}
	}
	if _, err := s.pool.Exec(ctx, "VACUUM ANALYZE journal"); err != nil {
		return err
	}
	if err := s.awaitSummary(ctx); err != nil {
		return err
	}
	return s.countAllowed(ctx)
}

func idAt(prefix string, at time.Time, n int) string {
	return fmt.Sprintf("%s%020x", id.Floor(prefix, at), n)
}

func (s *site) awaitSummary(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	newest, err := s.store.NewestSeq(ctx, store.DefaultWorkspace)
	for reached := int64(0); reached < newest && err == nil; {
		time.Sleep(200 * time.Millisecond)
		reached, err = s.store.SummarisedSeq(ctx, store.DefaultWorkspace)
	}
	if err == nil {
		_, err = s.pool.Exec(ctx, "VACUUM ANALYZE journal_hours")
	}
	return err
}

// countAllowed counts in the journal itself, so that the charts are checked against something other than their own source.
func (s *site) countAllowed(ctx context.Context) error {
	return s.pool.QueryRow(ctx, "SELECT count(*) FROM journal WHERE kind = 'decision' AND outcome = 'allow' AND approval_id = ''").Scan(&s.allowed)
}
