package approvals_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const decisionButtons = `document.querySelectorAll("[name=decision]").length`

func TestHoldAndApprove(t *testing.T) {
	w := start(t)
	b := portaltest.Open(t, w.Holdpoint, finance)
	b.Go("/")
	b.See("Nothing is waiting for you")
	b.Check("inbox-empty")

	call := w.key.Post("/v1/calls", `{"server":"main","tool":"billing__create_refund","arguments":`+refund+
		`,"justification":"The customer sent photos of the broken screen and is within the 30-day window."}`).Call()
	b.Click("create_refund")
	b.See("helpdesk", support, `rule "large refunds"`, "need a look from finance", "Order", "9007199254740993", "420.10",
		"Set by a rule", "own words", "broken screen", "shop.example.com/orders/9007199254740993")
	b.Check("card")
	require.Empty(t, w.upstream.Calls())

	b.Fill("Note", "Checked the photos")
	b.Click("Approve")
	b.See("Approved by "+finance, "Checked the photos", "The call ran.")
	require.JSONEq(t, strings.Replace(refund, "}", `,"currency":"EUR"}`, 1), w.sent(call))
	require.NotContains(t, portaltest.Eval[string](b, `document.documentElement.outerHTML`), result)
	require.Zero(t, portaltest.Eval[int](b, decisionButtons))
	b.Check("card-approved")
}

func TestDenyWithoutJavaScriptAndSeeItOnTheNextCard(t *testing.T) {
	w := start(t)
	call := w.hold("create_refund", refund)
	b := portaltest.Open(t, w.Holdpoint, finance)
	b.WithoutScript()
	b.Go(call.ApprovalURL)
	b.Fill("Note", "Already refunded\nlast week")
	b.Click("Deny")
	b.See("Denied by " + finance)
	ended := w.key.Await(call.ID)
	require.Equal(t, store.CallDenied, ended.Status)
	require.Equal(t, "Already refunded\nlast week", ended.Note)
	require.Empty(t, w.upstream.Calls())

	b.Go(w.hold("create_refund", refund).ApprovalURL)
	b.See("This same call was denied before", "Already refunded", "Like calls lately")
}

func TestEditAndApprove(t *testing.T) {
	w := start(t)
	long := strings.Repeat("a long story ", 100) + "the end"
	kept := `"reason":"two\nlines","api_key":"hunter2-hunter2","story":"` + long + `","raw":"a\r\nb","card":{"last4":"4242","token":"tok_123"}`
	call := w.hold("create_refund", `{"order_id":9007199254740993,"amount":420.10,`+kept+`,"tags":["a",1.50]}`)
	b := portaltest.Open(t, w.Holdpoint, finance)
	b.Go(card(call))
	b.See("Secret hidden", "Cut short", "Invisible characters")
	b.Check("card-marked")
	require.NotContains(t, b.Text(), "the end")
	b.Click("Open in full")
	b.See("the end", "[hidden]")
	require.NotContains(t, b.Text(), "hunter2")

	b.Press("e")
	b.Fill("Amount", "a lot")
	b.Fill("Note", "Part refund")
	b.Click("Approve with edits")
	b.See("Enter a number")
	b.Check("card-edit")
	b.Fill("Amount", "9000")
	b.Click("Approve with edits")
	b.See("would be denied")
	require.Equal(t, "9000", b.Value("Amount"))
	require.Equal(t, "Part refund", b.Value("Note"))

	b.Fill("Amount", "99.90")
	b.Click("Approve with edits")
	b.See("Approved by", "Edited")
	require.Equal(t, `{"order_id":9007199254740993,"amount":99.90,`+kept+`,"tags":["a",1.50],"currency":"EUR"}`, w.sent(call))
}

func TestThreadApprovalAndAToolsForm(t *testing.T) {
	w := start(t)
	call := w.key.CallIn("ticket-7", "main", "billing__book_delivery", `{"order":7}`)
	b := portaltest.Open(t, w.Holdpoint, support)
	b.Go(card(call))
	b.Check("card-thread")
	b.Click("Approve for this thread")
	b.Click("Open the later gate")
	b.See("How should it be shipped?")
	b.Fill("Parcels", "0")
	b.Fill("Speed", "express")
	b.Fill("Insured", "Yes")
	b.Click("Send")
	b.See("do not fit the form")
	b.Check("card-form")
	b.Fill("Parcels", "2")
	b.Click("Send")
	b.See("Answered by " + support)
	require.Contains(t, string(w.key.Await(call.ID).Result), `"content":{"insured":true,"parcels":2,"speed":"express"}`)

	windows, err := w.Gate.Standing(t.Context(), identity.DataDir(w.Workspace), "helpdesk")
	require.NoError(t, err)
	require.Len(t, windows, 1)
	require.Equal(t, "ticket-7", windows[0].ThreadID)
}

func TestBulkDecisionByKeyboard(t *testing.T) {
	w := start(t)
	left := w.hold("send_wire", `{"iban":"DE89370400440532013000","amount":12000}`)
	calls := []string{w.hold("create_refund", refund).ID, w.hold("create_refund", `{"order_id":7731,"amount":185.00}`).ID}
	b := portaltest.Open(t, w.Holdpoint, finance)
	b.Go("/approvals")
	b.See("For me (3)")
	b.Press("jxjx")
	b.Check("inbox")
	b.Press("r")
	b.See("Review 2 calls", "9007199254740993", "185.00")
	b.Check("review")
	portaltest.Eval[bool](b, `!addEventListener("submit", (e) => { if (!window.meant) { e.preventDefault(); window.stray = true } }, true)`)
	b.Press("a a\r")
	require.False(t, portaltest.Eval[bool](b, `window.meant = true, window.stray === true`), "stray typing pressed a button")
	require.Len(t, w.Session(finance).Pending(), 3)
	b.Do(chromedp.KeyEvent("\r", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	b.See("You approved 2 calls.", "For me (1)")
	for _, id := range calls {
		require.Equal(t, store.CallSucceeded, w.key.Await(id).Status)
	}
	require.Equal(t, store.GatePending, w.Session(finance).Gate(left.ApprovalID).Status)
	b.Click("Decided")
	b.See("approved by " + finance)
	b.Check("inbox-decided")
}

func TestHostileTextStaysText(t *testing.T) {
	w := start(t)
	const hostile = `</textarea><img src=x onerror=alert(1)><script>alert(1)</script>"'<!channel>`
	quoted, err := json.Marshal(hostile)
	require.NoError(t, err)
	h, wide := string(quoted), strings.Repeat("w", 300)
	call := w.key.Post("/v1/calls", `{"server":"main","tool":"billing__add_note","thread_id":`+h+`,"justification":`+h+
		`,"arguments":{"text":`+h+`,`+h+`:[`+h+`],"flip":"a\u202eb","`+wide+`":"`+wide+`"}}`).Want(http.StatusAccepted).Call()
	b := portaltest.Open(t, w.Holdpoint, support)
	stillText := func(name string) {
		b.Check(name)
		require.Zero(t, portaltest.Eval[int](b, `document.querySelectorAll("main img, main script").length`))
	}
	b.Go("/approvals")
	b.See("<img src=x")
	stillText("hostile-inbox")
	b.Go(card(call))
	b.See(hostile, "a⟨U+202E⟩b")
	stillText("hostile-card")
	b.Click("Edit")
	require.Equal(t, hostile, b.Value("Text"))
	b.Fill("Note", hostile)
	b.Click("Deny")
	b.See("Denied by")
	b.Go("/activity/calls/" + call.ID)
	b.See(hostile)
	stillText("hostile-record")
}

func TestOnAPhoneFromTheLinkThroughSignInToTheMenu(t *testing.T) {
	w := start(t)
	call := w.key.Call("main", "crm__add_note", `{"text":"Call back on Friday"}`)
	w.SetPassword(support)
	b := portaltest.Open(t, w.Holdpoint, "")
	b.Do(chromedp.EmulateViewport(390, 844))
	b.Go(call.ApprovalURL)
	b.Fill("Email", support)
	b.Fill("Password", servicetest.Password)
	b.Press("\r")
	b.See("Call back on Friday", "own credential")
	b.Click("Menu")
	b.See("Sign out")
	behind := portaltest.Eval[float64](b, `document.querySelector("[value=deny]").getBoundingClientRect().y`)
	b.Do(chromedp.MouseClickXY(30, behind+10))
	b.Miss("Sign out")
	b.Click("Connect crm")
	b.Until(`location.pathname.endsWith("/connect") && document.querySelector("main form")`)

	require.NotContains(t, b.Text(), "Sign out")
	b.Click("Menu")
	b.See("Activity")
	require.NotContains(t, b.Text(), "Temporal")
	b.Check("menu")
	b.Click("Sign out")
	b.Until(`location.pathname === "/sign-in"`)
	b.Go("/no-such-page")
	b.See("There is nothing here")
	require.Equal(t, "not_found", w.key.Get("/no-such-page").Code())
}
