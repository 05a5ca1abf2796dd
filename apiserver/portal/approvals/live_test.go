package approvals_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
)

func TestQuorumUpdatesBothBrowsers(t *testing.T) {
	w := start(t)
	call := w.hold("send_wire", `{"iban":"DE89370400440532013000","amount":12000}`)
	first, second := portaltest.Open(t, w.Holdpoint, finance), portaltest.Open(t, w.Holdpoint, admin)
	first.Go(card(call))
	second.Go(card(call))
	second.See("0 of 2 approvals")
	second.Fill("Note", "Half typed")

	first.Fill("Note", "Matches the invoice")
	first.Click("Approve")
	first.See("You have approved this")
	second.See("1 of 2 approvals", "Matches the invoice")
	require.Equal(t, "Half typed", second.Value("Note"))
	require.Empty(t, w.upstream.Calls())
	second.Check("card-quorum")

	second.Click("Approve")
	first.See("Approved by "+admin, "The call ran.")
	w.sent(call)
}

func TestAnOpenCardFollowsAnEditAndAnEnd(t *testing.T) {
	w := start(t)
	call := w.hold("send_wire", `{"amount":12000}`)
	b, other := portaltest.Open(t, w.Holdpoint, admin), w.Session(finance)
	b.Go(card(call))
	portaltest.Eval[bool](b, `addEventListener("holdpoint:refreshed", () => window.rested ||= document.querySelector("[value=approve]:disabled") && document.body.innerText, true); true`)
	other.Decide(call.ApprovalID, `{"decision":"approve","arguments":{"amount":13000}}`).Want(http.StatusOK)
	b.See("13000", "An approver edited amount")
	require.Contains(t, portaltest.Eval[string](b, `window.rested`), "The buttons rest for three seconds")
	b.Until(`document.querySelector("[value=approve]:enabled")`)
	b.Miss("The buttons rest")

	w.key.Post("/v1/calls/"+call.ID+"/cancel", "").Want(http.StatusOK)
	b.See("Withdrawn")
	require.Zero(t, portaltest.Eval[int](b, decisionButtons))

	b.Go(card(w.hold("close_account", `{}`)))
	b.See("Lapsed: nobody answered")
	require.Zero(t, portaltest.Eval[int](b, decisionButtons))
}

// A browser refuses a lock to a page that has been left. Here it refuses one to a page that can still be asked.
func TestAPageThatIsRefusedTheLockAsksOnceAndStaysCurrent(t *testing.T) {
	w := start(t)
	b := portaltest.Open(t, w.Holdpoint, finance)
	b.Go("/approvals")
	asked := portaltest.Eval[int](b, `(async () => {
		let asked = 0;
		navigator.locks.request = () => ++asked < 100 ? Promise.reject(new DOMException("", "InvalidStateError")) : new Promise(() => {});
		document.dispatchEvent(new Event("visibilitychange"));
		await new Promise((done) => setTimeout(done));
		return asked })()`)
	require.Equal(t, 1, asked)
	w.hold("send_wire", `{"amount":1}`)
	b.See("For me (1)")
}

func TestAPageWhoseSessionEndedGoesToSignInUnlessAFormIsOnItsWay(t *testing.T) {
	w := start(t)
	b := portaltest.Open(t, w.Holdpoint, finance)
	b.Go("/approvals")
	// The event stands in for a sign-out whose answer has yet to come.
	left := portaltest.Eval[bool](b, `(async () => {
		let left = false;
		navigation.addEventListener("navigate", (e) => { left = true; e.preventDefault() }, {once: true});
		document.dispatchEvent(new Event("submit"));
		await fetch("/v1/sessions/current", {method: "DELETE"});
		const refreshed = new Promise((done) => { const real = fetch; fetch = (...a) => real(...a).then((r) => (r.redirected && setTimeout(done), r)) });
		document.dispatchEvent(new Event("holdpoint:refresh"));
		await refreshed;
		return left })()`)
	require.False(t, left)

	b = portaltest.Open(t, w.Holdpoint, finance)
	b.Go("/approvals")
	portaltest.Eval[bool](b, `void fetch("/v1/sessions/current", {method: "DELETE"}).then(() => document.dispatchEvent(new Event("holdpoint:refresh"))); true`)
	b.Until(`location.pathname === "/sign-in"`)
}

func TestManyTabsShareOneStreamAndNotifyOnce(t *testing.T) {
	w := start(t)
	b := portaltest.Open(t, w.Holdpoint, finance)
	tabs := []*portaltest.Browser{b}
	for range 7 {
		tabs = append(tabs, b.NewTab())
	}
	w.hold("send_wire", `{"amount":1}`)
	for _, tab := range tabs {
		tab.Go("/approvals")
		tab.Until(`document.title.startsWith("(1)")`)
		// Headless Chromium shows no notification, so this stands in for the system's.
		portaltest.Eval[bool](tab, `window.shown = []; document.hasFocus = () => false;
			window.Notification = class { static permission = "granted"; constructor(title, o) { shown.push(title + o.body) } }; true`)
	}
	w.hold("create_refund", refund)
	var shown []string
	for _, tab := range tabs {
		tab.Until(`document.title.startsWith("(2)")`)
		shown = append(shown, portaltest.Eval[[]string](tab, `shown`)...)
	}
	require.Len(t, shown, 1)
	require.Contains(t, shown[0], "create_refund")
	require.NotContains(t, shown[0], "420")

	tabs[len(tabs)-1].Go("/activity")
	w.hold("send_wire", `{"amount":2}`)
	b.Until(`document.title.startsWith("(3)")`)
}
