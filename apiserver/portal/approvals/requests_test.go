package approvals_test

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/approvals"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
)

func approval(revision string) url.Values {
	return url.Values{"decision": {"approve"}, "revision": {revision}, "note": {"what I typed"}}
}

func TestOnlyAnApproversBrowserDecides(t *testing.T) {
	w := start(t)
	call, approver := w.hold("create_refund", refund), w.Session(finance)

	page := approver.Get(card(call) + "?" + approval("1").Encode()).Want(http.StatusOK)
	require.Contains(t, page.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	require.NotContains(t, page.Header.Get("Content-Security-Policy"), "unsafe")
	approver.Get("/approvals/review?decision=approve&gate=" + call.ApprovalID + "&shown=" + call.ApprovalID + "+1").Want(http.StatusOK)
	require.Contains(t, w.Anonymous().Get(card(call)).Want(http.StatusSeeOther).Header.Get("Location"), url.QueryEscape(card(call)))
	require.NotContains(t, w.Session(visitor).Get(card(call)).Want(http.StatusForbidden).Body, "420.10")
	w.Session(visitor).Get("/approvals/review?gate=" + call.ApprovalID).Want(http.StatusForbidden)
	require.NotContains(t, w.Session(support).Get(card(call)).Want(http.StatusOK).Body, `name="decision"`)

	post(w.Session(support), card(call), approval("1")).Want(http.StatusForbidden)
	post(w.key, card(call), approval("1")).Want(http.StatusForbidden)
	post(w.Token(finance, identity.Decide), card(call), approval("1")).Want(http.StatusForbidden)
	post(approver.With("Sec-Fetch-Site", "cross-site"), card(call), approval("1")).Want(http.StatusForbidden)
	post(approver, card(call), approval("")).Want(http.StatusBadRequest)
	post(approver, card(call), approval("0")).Want(http.StatusBadRequest)
	post(approver, card(call), url.Values{"note": {strings.Repeat("x", 9<<20)}}).Want(http.StatusBadRequest)
	require.Equal(t, store.GatePending, approver.Gate(call.ApprovalID).Status)

	require.Equal(t, "/", post(approver, card(call)+"?back=//elsewhere.example", approval("1")).Want(http.StatusSeeOther).Header.Get("Location"))
	require.Contains(t, post(approver, card(call), approval("1")).Want(http.StatusConflict).Body, "what I typed")
	w.sent(call)
}

func TestAnAnswerToAnOlderRevisionIsRefused(t *testing.T) {
	w := start(t)
	edited, untouched := w.hold("send_wire", `{"amount":1}`), w.hold("create_refund", refund)
	w.Session(admin).Decide(edited.ApprovalID, `{"decision":"approve","arguments":{"amount":777}}`).Want(http.StatusOK)
	approver := w.Session(finance)

	again := post(approver, card(edited), approval("1")).Want(http.StatusConflict).Body
	require.Contains(t, again, "777")
	require.Contains(t, again, "what I typed")

	both := url.Values{"decision": {"approve"}, "shown": {edited.ApprovalID + " 1", untouched.ApprovalID + " 1"}}
	again = post(approver, "/approvals/review?gate="+edited.ApprovalID+"&gate="+untouched.ApprovalID, both).Want(http.StatusConflict).Body
	require.Contains(t, again, "taken for 1 of 2")
	require.Equal(t, store.GatePending, approver.Gate(edited.ApprovalID).Status)
	require.Contains(t, w.sent(untouched), "420.10")
}

func TestInboxTabsFiltersAndNowhereToSend(t *testing.T) {
	w := start(t)
	wire, note := w.hold("send_wire", `{"amount":1}`), w.hold("add_note", `{}`)
	asker, approver, owner := w.Session(support), w.Session(finance), w.Session(admin)
	lists := func(page string) (has []bool) {
		return []bool{strings.Contains(page, "open-"+wire.ApprovalID), strings.Contains(page, "open-"+note.ApprovalID)}
	}
	require.Equal(t, []bool{true, false}, lists(approver.Get("/approvals").Body))
	require.Equal(t, []bool{false, true}, lists(asker.Get("/approvals").Body))
	require.Equal(t, []bool{true, true}, lists(asker.Get("/approvals?tab=asked").Body))
	require.Equal(t, []bool{false, true}, lists(owner.Get("/approvals?tab=all&tool=add_note").Body))
	require.Equal(t, []bool{false, false}, lists(owner.Get("/approvals?tab=decided").Body))
	require.Equal(t, []bool{false, false}, lists(w.Session(visitor).Get("/approvals?tab=all").Want(http.StatusOK).Body))

	require.Contains(t, asker.Get("/approvals").Body, "</code></a>: no notification was sent, because no target is set.")
	require.NotContains(t, approver.Get("/approvals").Body, "no target is set")
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	w.Apply(`workspace: {frozen: true, target: {webhook: "` + hook.URL + `"}}`)
	page := asker.Get("/approvals").Body
	require.NotContains(t, page, "no target is set")
	require.Contains(t, page, "This workspace is frozen")
}

func TestAnEmbeddedWidgetReturnsToItsPage(t *testing.T) {
	w := start(t)
	call, approver := w.hold("create_refund", refund), w.Session(finance)
	var page strings.Builder
	widget := (&approvals.Pages{Snapshots: w.Policy}).Widget(&identity.Person{Workspace: w.Workspace}, approver.Gate(call.ApprovalID), "/runs/7")
	require.NoError(t, widget.Render(t.Context(), &page))
	require.Contains(t, page.String(), "420.10")
	action := regexp.MustCompile(`action="([^"]+)"`).FindStringSubmatch(page.String())[1]
	require.Equal(t, "/runs/7", post(approver, action, approval("1")).Want(http.StatusSeeOther).Header.Get("Location"))
	w.sent(call)
}

func TestTheStreamTellsOfCallsWithoutTheirArgumentsAndEndsWithTheSession(t *testing.T) {
	w := start(t)
	session := w.Session(finance)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.URL+"/approvals/events", nil)
	require.NoError(t, err)
	request.Header = session.Header
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	next := func() string {
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				return data
			}
		}
		require.NoError(t, lines.Err())
		return ""
	}
	require.Equal(t, "[]", next())
	call := w.hold("create_refund", refund)
	require.JSONEq(t, `[{"path":"`+card(call)+`","tool":"billing__create_refund","agent":"helpdesk"}]`, next())

	post(session, "/sign-out", nil).Want(http.StatusSeeOther)
	later := w.hold("send_wire", `{}`)
	for data := next(); data != ""; data = next() {
		require.NotContains(t, data, later.ApprovalID)
	}
}

func TestTheReviewShowsTheAgentsJustification(t *testing.T) {
	w := start(t)
	call := w.key.Post("/v1/calls", `{"server":"main","tool":"billing__send_wire","justification":"Invoice <7> is due"}`).Call()
	require.Contains(t, w.Session(finance).Get("/approvals/review?gate="+call.ApprovalID).Want(http.StatusOK).Body, "Invoice &lt;7&gt; is due")
}
