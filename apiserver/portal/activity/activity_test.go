package activity_test

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin   = "admin@example.com"
	support = "support@example.com"
	visitor = "visitor@example.com"
)

const configuration = `
users:
  - {email: admin@example.com, role: owner}
  - {email: support@example.com, role: member}
  - {email: visitor@example.com, role: member}
agents:
  - {name: helpdesk, level: full}
sources:
  - name: billing
    mcp: {url: %q}
    rules:
      - {name: never, match: {tool: erase}, actions: [{deny: Not here.}]}
      - {name: refunds, match: {tool: "refund*"}, actions: [{hold: {}}]}
      - {name: named, match: {tool: share}, actions: [{hold: {approvers: [visitor@example.com]}}]}
      - {name: brief, match: {tool: close}, actions: [{hold: {expires: 1s}}]}
servers:
  - {name: main, sources: [billing]}
`

type world struct {
	*servicetest.Holdpoint
	key, admin *servicetest.Client

	// release lets the calls to refund_slowly end.
	release chan struct{}
}

func start(tb testing.TB) *world {
	tb.Helper()
	w := &world{release: make(chan struct{})}
	upstream := mcptest.New(tb, mcptest.Tool{Name: "look"}, mcptest.Tool{Name: "erase"}, mcptest.Tool{Name: "close"},
		mcptest.Tool{Name: "share"}, mcptest.Tool{Name: "refund"}, mcptest.Tool{Name: "refund_lost", Handle: mcptest.Drop},
		mcptest.Tool{Name: "refund_slowly", Handle: func(ctx context.Context, _ *mcptest.Call) string {
			select {
			case <-w.release:
			case <-ctx.Done():
			}
			return mcptest.Text("done")
		}})
	w.Holdpoint = servicetest.Start(tb, fmt.Sprintf(configuration, upstream.URL))
	w.key, w.admin = w.Key(support, "helpdesk"), w.Session(admin)
	return w
}

func (w *world) call(tool string, n int) *gate.Call {
	return w.key.Call("main", "billing__"+tool, fmt.Sprintf(`{"private_value":%d}`, n))
}

// decided makes a call, answers it and waits for its end.
func (w *world) decided(tool string, n int, answer string) *gate.Call {
	call := w.call(tool, n)
	w.admin.Decide(call.ApprovalID, answer).Want(http.StatusOK)
	return w.key.Await(call.ID)
}

func TestAHeldCallsRowSaysWhatBecameOfIt(t *testing.T) {
	t.Parallel()
	w := start(t)
	lapsed, waiting, running := w.call("close", 0), w.call("refund", 1), w.call("refund_slowly", 2)
	defer close(w.release)
	w.admin.Approve(running.ApprovalID)
	ran := w.decided("refund", 3, `{"decision":"approve","note":"Matches the invoice"}`)
	denied := w.decided("refund", 4, `{"decision":"deny","note":"Already refunded"}`)
	lost := w.decided("refund_lost", 5, `{"decision":"approve"}`)
	w.key.Await(lapsed.ID)
	w.call("look", 6)
	w.call("erase", 7)

	require.Contains(t, w.admin.Get("/approvals").Body, "cannot tell whether some calls ran")
	require.NotContains(t, w.Session(support).Get("/approvals").Want(http.StatusOK).Body, "cannot tell")

	b := portaltest.Open(t, w.Holdpoint, admin)
	b.Go("/activity")
	b.See("User: "+support, "Allowed")
	b.Check("activity")
	b.Click("Gate decisions")
	b.Miss("User: " + support)
	require.Eventually(t, func() bool { return w.admin.Gate(running.ApprovalID).CallStatus == store.CallRunning }, time.Minute, 20*time.Millisecond)
	b.Click("Held calls")
	b.Miss("Allowed")
	for call, want := range map[*gate.Call]string{
		lapsed: `Lapsed$`, waiting: `Waiting$`, running: `Approved by admin@example.com, .*Running$`, lost: `Unknown$`,
		ran:    `Approved by admin@example.com, (just now|.* ago).*Matches the invoice.*Ran$`,
		denied: `Denied by admin@example.com, .*Already refunded.*Did not run$`,
	} {
		row := portaltest.Eval[string](b, `document.querySelector('tr:has([href$="`+call.ID+`"]) .after').innerText.trim()`)
		require.Regexp(t, "(?s)"+want, row)
	}
	b.Check("activity-held")

	b.Click("Filter")
	b.Fill("Tool", "refund_lost")
	b.Fill("To (UTC)", time.Now().UTC().Format(time.DateOnly))
	b.Click("Apply")
	b.Miss("Lapsed")
	b.Check("activity-filtered")
	file := w.admin.Get(portaltest.Eval[string](b, `document.querySelector("[download]").getAttribute("href")`)).Want(http.StatusOK).Body
	require.Equal(t, 2, strings.Count(file, "\n"))
	require.Contains(t, file, lost.ID)

	require.NoError(t, w.Store.Journal(t.Context(), &holdpointv1.Event{
		Workspace: w.Workspace, Kind: journal.KindNotification, Outcome: "failed", User: support, CallId: ran.ID, ApprovalId: ran.ApprovalID,
		Delivery: &holdpointv1.Delivery{Medium: "email", Recipient: "finance@example.com", Attempt: 2},
	}))
	b.Go("/activity/calls/" + ran.ID)
	b.See("Open the card", "Email to finance@example.com, attempt 2")
	b.Check("record")
	require.NoError(t, w.Store.TrimCalls(t.Context(), w.Workspace, time.Now().Add(time.Minute)))
	b.Go("/activity/calls/" + ran.ID)
	b.See("By "+admin, "Matches the invoice", "Ran")
	require.NotContains(t, b.Text(), "Open the card")
	require.NotContains(t, b.Text(), "private_value")
	b.Go("/approvals/" + ran.ApprovalID)
	b.See("its record has been deleted")
	b.Check("error")
}

func TestMembersSeeOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	w := start(t)
	call, other := w.decided("refund", 1, `{"decision":"approve"}`), w.Session(visitor)
	require.Contains(t, w.Session(support).Get("/activity").Body, call.ID)
	w.Session(support).Get("/activity/calls/" + call.ID).Want(http.StatusOK)
	for _, query := range []string{"", "?user=" + support, "?call_id=" + call.ID} {
		require.NotContains(t, other.Get("/activity"+query).Want(http.StatusOK).Body, "/activity/calls/")
	}
	require.Contains(t, other.Get("/activity").Body, `href="/activity/answers"`)
	require.Contains(t, other.Get("/activity").Body, `value="run"`)
	other.Get("/activity/calls/" + call.ID).Want(http.StatusNotFound)
	require.Contains(t, other.Get("/activity/charts").Want(http.StatusOK).Body, "No calls in the last 7 days")
	other.Get("/activity?from=yesterday").Want(http.StatusBadRequest)
	other.Get("/activity?tool=%00%ff&before=%00").Want(http.StatusOK)
}

func TestAMemberSeesTheirAnswersToOtherPeoplesCalls(t *testing.T) {
	t.Parallel()
	w := start(t)
	w.decided("refund", 1, `{"decision":"approve","note":"Said by the admin"}`)
	call := w.call("share", 2)
	w.Session(visitor).Decide(call.ApprovalID, `{"decision":"deny","note":"Not with them"}`).Want(http.StatusOK)
	require.NotContains(t, w.Session(support).Get("/activity/answers").Want(http.StatusOK).Body, "Not with them")

	b := portaltest.Open(t, w.Holdpoint, visitor)
	b.Go("/activity")
	b.Click("My answers")
	b.See("Not with them", support)
	require.NotContains(t, b.Text(), "Said by the admin")
	b.Check("answers")
	link := portaltest.Eval[string](b, `document.querySelector(".what a").getAttribute("href")`)
	require.Contains(t, w.Session(visitor).Get(link).Want(http.StatusOK).Body, "Not with them")
}

func TestPagesCoverEveryEventOnce(t *testing.T) {
	t.Parallel()
	w := start(t)
	const calls = 120
	for n := range calls {
		w.call("look", n)
	}
	seen := map[string]int{}
	for next := []string{"", "/activity?tool=look"}; next != nil; {
		page := w.admin.Get(html.UnescapeString(next[1])).Want(http.StatusOK).Body
		for _, id := range regexp.MustCompile(`call_[0-9a-f]{32}`).FindAllString(page, -1) {
			seen[id]++
			require.Equal(t, 1, seen[id])
		}
		next = regexp.MustCompile(`href="([^"]+)" rel="next"`).FindStringSubmatch(page)
	}
	require.Len(t, seen, calls)
}

func TestChartsCountEachCallOnce(t *testing.T) {
	t.Parallel()
	w := start(t)
	lapsed := w.call("close", 0)
	for n := range 10 {
		w.decided("refund", n, `{"decision":"approve"}`)
		w.call("look", n)
		w.call("look", n)
	}
	w.call("erase", 0)
	w.key.Await(lapsed.ID)

	b := portaltest.Open(t, w.Holdpoint, admin)
	for _, period := range []string{"day", "month", ""} {
		b.Go("/activity/charts?period=" + period)
		require.Equal(t, []string{"20", "11", "1"}, portaltest.Eval[[]string](b, `[...document.querySelectorAll(".totals dd")].map(e => e.innerText)`))
	}
	b.See("Median", "10 holds: 100% approved", "1 hold: 0% approved, 0 denied, 1 lapsed", "Nearly always approved")
	b.Check("charts")
	w.decided("refund", 11, `{"decision":"deny"}`)
	b.Go("/activity/charts")
	b.See("11 holds: 90% approved, 1 denied")
	require.NotContains(t, b.Text(), "Nearly always approved")
}
