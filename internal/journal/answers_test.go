package journal_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

func TestAnswersAreExactBeforeAndAfterSummaryAndRetention(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	const day, support = 24 * time.Hour, "support@example.com"
	midnight, serial := time.Now().Truncate(day).Add(-3*day), 0
	answer := func(at, wait time.Duration, user, rule, outcome, reason string) {
		serial++
		require.NoError(t, h.db.Append(t.Context(), &holdpointv1.JournalRecord{Event: &holdpointv1.Event{
			Id: fmt.Sprintf("%s%020x", id.Floor("evt", midnight.Add(at)), serial), ApprovalId: id.Floor("gate", midnight.Add(at-wait)),
			Workspace: workspace, Kind: journal.KindResolution, User: user, Rule: rule, Outcome: outcome, Reason: reason,
		}}))
	}
	expect := func(requester string, since time.Duration, want ...*store.Answers) {
		t.Helper()
		got, err := h.db.Answers(t.Context(), workspace, requester, midnight.Add(since))
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	catchUp := func() { require.NoError(t, h.chain.CatchUp(t.Context(), workspace)) }

	answer(-time.Minute, 1900*time.Millisecond, support, "old", "approved", "")
	answer(time.Minute, 61*time.Second, support, "refunds", "approved", "")
	catchUp()
	answer(2*time.Hour, 119*time.Second, "admin@example.com", "refunds", "denied", "rejected")
	answer(3*time.Hour, 47*time.Hour+time.Minute, support, "", "approved", "")
	answer(day, 71*time.Hour, support, "refunds", "denied", "expired")
	answer(day, time.Second, support, "refunds", "pending", "")
	answer(day, time.Second, support, "refunds", "cancelled", "cancelled")
	hours, days := &store.Answers{Seconds: 47 * 3600, Approved: 1}, &store.Answers{Seconds: 48 * 3600, Lapsed: 1}
	later := []*store.Answers{{Seconds: 60, Denied: 1}, hours, days, {Rule: "refunds", Denied: 1, Lapsed: 1}}
	rebuild := func() { storetest.Exec(t, h.url, `TRUNCATE journal_hours, journal_summarised CASCADE`) }
	for _, next := range []func(){catchUp, rebuild, catchUp, catchUp} {
		expect("", 0, &store.Answers{Seconds: 60, Approved: 1, Denied: 1}, hours, days, &store.Answers{Rule: "refunds", Approved: 1, Denied: 1, Lapsed: 1})
		expect("", time.Hour, later...)
		expect("Support@example.com", -time.Hour, &store.Answers{Seconds: 1, Approved: 1}, &store.Answers{Seconds: 60, Approved: 1}, hours, days,
			&store.Answers{Rule: "old", Approved: 1}, &store.Answers{Rule: "refunds", Approved: 1, Lapsed: 1})
		expect("nobody@example.com", 0)
		next()
	}

	require.NoError(t, h.chain.Trim(t.Context(), workspace, midnight.Add(time.Hour)))
	expect("", -day, later...)
	require.NoError(t, h.chain.Trim(t.Context(), workspace, time.Now()))
	require.Empty(t, storetest.Strings(t, h.url, `SELECT rule FROM journal_answers`))
}

func TestAPersonsAnswersArePagedAcrossTheSummarysEnd(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	const finance = "finance@example.com"
	var want, got []string
	for i := range 12 {
		e := &holdpointv1.Event{
			Id: fmt.Sprintf("%s%020x", id.Floor("evt", h.start.Add(time.Duration(i)*time.Minute)), i), Workspace: workspace, Kind: journal.KindResolution,
			Outcome: []string{"approved", "pending"}[i%2], Resolution: &holdpointv1.Resolution{DecidedBy: []string{finance, finance, "admin@example.com"}[i%3]},
		}
		require.NoError(t, h.db.Append(t.Context(), &holdpointv1.JournalRecord{Event: e}))
		if i%3 < 2 {
			want = append([]string{e.Id}, want...)
		}
		if i == 6 {
			require.NoError(t, h.chain.CatchUp(t.Context(), workspace))
		}
	}
	for before := ""; len(got) < len(want); before = got[len(got)-1] {
		page, err := h.db.AnswersBy(t.Context(), workspace, finance, before, 2)
		require.NoError(t, err)
		require.Len(t, page, 2)
		got = append(got, page[0].Id, page[1].Id)
	}
	require.Equal(t, want, got)
	require.NoError(t, h.chain.Trim(t.Context(), workspace, time.Now()))
	require.Empty(t, storetest.Strings(t, h.url, `SELECT event_id FROM journal_deciders`))
}
