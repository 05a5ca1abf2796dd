package journal_test

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// history is a journal whose events arrive out of order over two days, and a copy of it to check answers against.
type history struct {
	*testing.T
	url    string
	db     *store.Store
	chain  *journal.Chain
	random *mathrand.Rand
	start  time.Time
	tools  []string
	events []*holdpointv1.Event
}

func newHistory(t *testing.T) *history {
	t.Helper()
	h := &history{T: t, url: storetest.URL(t), random: mathrand.New(mathrand.NewPCG(1, 2)), start: time.Now().Add(-72 * time.Hour).Truncate(time.Hour)}
	h.db = storetest.Open(t, h.url)
	h.chain = journal.NewChain(h.db)
	// Two names are too long for an index entry, and differ only at their end.
	var long string
	for range 200 {
		long += rand.Text()
	}
	h.tools = []string{"look", "look", "look", "a=", long + "1", long + "2"}
	return h
}

func (h *history) add(count int) {
	pick := func(values ...string) string { return values[h.random.IntN(len(values))] }
	records := make([]*holdpointv1.JournalRecord, count)
	for i := range records {
		at := h.start.Add(time.Duration(h.random.IntN(48*4)) * 15 * time.Minute)
		e := &holdpointv1.Event{
			Id: fmt.Sprintf("%s%020x", id.Floor("evt", at), len(h.events)), Workspace: pick(workspace, workspace, "other"),
			Kind: pick(journal.KindDecision, journal.KindDecision, journal.KindOutcome), Outcome: pick("allow", "hold", "deny"),
			ApprovalId: pick("", "", "gate_1"), User: pick("admin@example.com", "support@example.com"),
			Tool: pick(h.tools...), Source: pick("shop", "crm"), Server: pick("main", ""), Reason: pick("read_tier", "rule_hold"),
		}
		h.events, records[i] = append(h.events, e), &holdpointv1.JournalRecord{Event: e}
	}
	require.NoError(h, h.db.Append(h.Context(), records...))
}

func (h *history) checkFilters() {
	for _, f := range []store.JournalFilter{
		{Tool: "look"}, {Tool: "absent"}, {Tool: "a="}, {Tool: h.tools[4]}, {Server: "main", Outcome: "deny"},
		{Tool: "look", Source: "crm", Reason: "rule_hold", Server: "main"},
		{Source: "shop", Since: h.start.Add(90 * time.Minute), Until: h.start.Add(630 * time.Minute)},
	} {
		var want, got []string
		for _, e := range h.events {
			is := func(wanted, value string) bool { return wanted == "" || wanted == value }
			if at := id.Time(e.Id); e.Workspace == workspace && !at.Before(f.Since) && (f.Until.IsZero() || at.Before(f.Until)) &&
				is(f.Tool, e.Tool) && is(f.Source, e.Source) && is(f.Server, e.Server) && is(f.Reason, e.Reason) && is(f.Outcome, e.Outcome) {
				want = append(want, e.Id)
			}
		}
		slices.SortFunc(want, func(a, b string) int { return strings.Compare(b, a) })
		for before := ""; ; before = got[len(got)-1] {
			page, err := h.db.Records(h.Context(), workspace, f, before, 17)
			require.NoError(h, err)
			if len(page) == 0 {
				break
			}
			for _, record := range page {
				got = append(got, record.GetEvent().GetId())
			}
		}
		require.Equal(h, want, got)
	}
}

func (h *history) checkVolumes() {
	const step, steps = 6 * time.Hour, 5
	since := h.start.Add(3 * time.Hour)
	for _, requester := range []string{"", "Support@example.com", "nobody@example.com"} {
		want := []*store.Volume{{}, {}, {}, {}, {}}
		for _, e := range h.events {
			after := id.Time(e.Id).Sub(since)
			switch {
			case e.Workspace != workspace || e.Kind != journal.KindDecision || after < 0 || after >= step*steps:
			case requester != "" && !strings.EqualFold(requester, e.User):
			case e.Outcome == "hold":
				want[after/step].Held++
			case e.ApprovalId == "" && e.Outcome == "allow":
				want[after/step].Allowed++
			case e.ApprovalId == "":
				want[after/step].Denied++
			}
		}
		got, err := h.db.Volumes(h.Context(), workspace, requester, since, step, steps)
		require.NoError(h, err)
		require.Equal(h, want, got)
	}
}

func TestFiltersAndChartsAreExactWhateverIsSummarised(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	for range 2 {
		h.add(400)
		h.checkFilters()
		h.checkVolumes()

		var replicas sync.WaitGroup
		failures := make([]error, 3)
		for i, name := range []string{workspace, workspace, "other"} {
			replicas.Go(func() { failures[i] = h.chain.CatchUp(t.Context(), name) })
		}
		replicas.Wait()
		require.Equal(t, make([]error, 3), failures)
		require.Empty(t, storetest.Strings(t, h.url, `SELECT id FROM journal j LEFT JOIN journal_summarised s USING (workspace) WHERE j.seq > coalesce(s.seq, 0)`))
		h.checkFilters()
		h.checkVolumes()
	}
}

func TestRetentionTrimsTheSummary(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	h.add(50)
	require.NoError(t, h.chain.CatchUp(t.Context(), workspace))
	h.events, h.start = nil, h.start.Add(48*time.Hour)
	h.add(50)
	require.NoError(t, h.chain.CatchUp(t.Context(), workspace))

	require.NoError(t, h.chain.Trim(t.Context(), workspace, h.start))
	require.Empty(t, storetest.Strings(t, h.url, `SELECT facet FROM journal_hours WHERE first_id < $1`, id.Floor("evt", h.start)))
	h.checkFilters()
	h.checkVolumes()
}
