package policytest

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/identity"
)

const holdPayments = `{name: payments, match: {tool: pay}, actions: [{hold: {}}]}`

func TestWhatWouldRefuseACallNowStillDoes(t *testing.T) {
	t.Parallel()
	narrow := func(reach account.Reach) func(*world) {
		return func(w *world) {
			_, err := w.Accounts.NarrowKey(w.t.Context(), identity.DataDir(w.Workspace), w.free.ID, reach)
			require.NoError(w.t, err)
		}
	}
	apply := func(text string) func(*world) { return func(w *world) { w.Apply(text) } }
	rules := func(rule string) func(*world) {
		return func(w *world) { w.setRules(`[` + holdPayments + `, ` + rule + `]`) }
	}
	request := func(method string, path func(*world) string) func(*world) {
		return func(w *world) { require.Less(w.t, w.DataDir().Do(method, path(w), "").Status, 300) }
	}
	for _, c := range []struct {
		name, reason string
		change       func(*world)
	}{
		{"a tightened rule", "limit_exceeded", rules(`{actions: [{limit: {arg: amount, max: 5}}]}`)},
		{"a new denylist entry", "authority_denied", apply(`workspace: {disabled_tools: [{source: bank, tool: pay}]}`)},
		{"a lowered ceiling", "over_ceiling", apply(`users: [{email: ` + requester + `, ceiling: read}]`)},
		{"a lowered level", "read_only", apply(`agents: [{name: free, level: read_only}]`)},
		{"a narrowed key", "outside_key", narrow(account.Reach{Tools: []string{"bank__ls"}})},
		{"a revoked key", "key_revoked", request(http.MethodDelete, func(w *world) string { return "/v1/keys/" + w.free.ID })},
		{"a removed user", "user_removed", request(http.MethodDelete, func(*world) string { return "/v1/users/" + requester })},
		{"a frozen agent", "frozen", request(http.MethodPost, func(*world) string { return "/v1/agents/free/freeze" })},
		{"a frozen workspace", "frozen", request(http.MethodPost, func(*world) string { return "/v1/workspace/freeze" })},
		{"a tool that is no longer served", "tool_not_found", apply(`servers: [{name: main, sources: [bank], tools: [ls]}]`)},
		{"a new set", "changed_since_approval", rules(`{actions: [{set: {to: elsewhere}}]}`)},
		{"a new address", "changed_since_approval", func(w *world) { w.upstream = newUpstream(w.t); w.setRules(`[` + holdPayments + `]`) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, `[`+holdPayments+`]`)
			held, original, boss := w.hold(w.free, `{"amount":900}`), w.upstream, w.Session(admin)
			c.change(w)
			boss.Approve(held.ApprovalID)
			view := w.awaitGate(held.ApprovalID, func(v *gate.View) bool { return v.CallStatus.Final() })
			require.Equal(t, "not_run "+c.reason, string(view.CallStatus)+" "+view.CallReason)
			require.Empty(t, original.Calls())
			require.Empty(t, w.sent())
		})
	}
}

func TestASecondHoldOrAChangedOneAsksAgain(t *testing.T) {
	w := newWorld(t, `[`+holdPayments+`]`)
	held := w.hold(w.watched, `{"amount":900}`)
	w.setRules(`[{name: payments, actions: [{hold: {approvers: [` + first + `]}}]}, {name: more, actions: [{hold: {approvers: [` + second + `]}}]}]`)
	gateID := held.ApprovalID
	for _, person := range []string{requester, first} {
		w.Session(person).Approve(gateID)
		gateID = w.nextGate(gateID)
		require.Equal(t, "pending rule_hold", ending(w.watched.Get("/v1/approvals/"+held.ApprovalID).Call()))
		require.Empty(t, w.sent())
	}
	w.Session(second).Approve(gateID)
	require.EqualValues(t, "succeeded", w.watched.Await(held.ID).Status, "the approvals also answer the supervised pause")
	require.Len(t, w.sent(), 1)
}

func TestAnApprovedCallIsShownAsSentAndItsResultIsShaped(t *testing.T) {
	w := newWorld(t, `[`+holdPayments+`, {actions: [{default: {currency: EUR}}, {redact: [card]}]}]`)
	held := callMCP(t, w.free, "main", "bank__pay", `{"card":"41111111","api_key":"s3cret"}`)
	view := w.Session(requester).Approve(held.ApprovalID)
	require.JSONEq(t, `{"card":"41111111","api_key":"[hidden]","currency":"EUR"}`, string(view.Preview))

	done := callMCP(t, w.free, "main", "approval_status", `{"approval_id":"`+held.ApprovalID+`","wait_seconds":90}`)
	require.EqualValues(t, "succeeded", done.Status)
	require.Equal(t, []string{`{"card":"41111111","api_key":"s3cret","currency":"EUR"}`}, w.sent())
	require.Contains(t, string(done.Result), "[redacted]")
	require.NotContains(t, string(done.Result), "41111111")
}

func TestAFreezeIsInForceAtOnceAndCanBeLifted(t *testing.T) {
	w := newWorld(t, `[]`)
	w.DataDir().Post("/v1/agents/free/freeze", "").Want(http.StatusOK)
	require.Equal(t, "denied frozen", ending(pay(w.free, `{}`)))
	w.hold(w.watched, `{}`)
	w.DataDir().Post("/v1/agents/free/unfreeze", "").Want(http.StatusOK)
	require.EqualValues(t, "succeeded", pay(w.free, `{}`).Status)
}

func TestAskingAgainAfterADenialShowsItAndIsCapped(t *testing.T) {
	w := newWorld(t, `[`+holdPayments+`]`)
	person := w.Session(requester)
	for denials := range 3 {
		held := w.hold(w.free, `{"amount":900}`)
		earlier, err := w.Gate.Similar(t.Context(), w.Policy.Workspace(w.Workspace).Users[requester].Person("portal", identity.Read), held.ApprovalID)
		require.NoError(t, err)
		require.Len(t, earlier, denials)
		for _, similar := range earlier {
			require.True(t, similar.Identical)
			require.Equal(t, "Not this one.", similar.Note)
		}
		person.Decide(held.ApprovalID, `{"decision":"deny","note":"Not this one."}`).Want(http.StatusOK)
		require.Equal(t, "denied rejected", ending(w.free.Await(held.ID)))
	}
	require.Equal(t, "denied too_many_holds", ending(pay(w.free, `{"amount":900}`)))
}

func TestAFormFillsWhatARuleRequires(t *testing.T) {
	w := newWorld(t, `[{actions: [{require: [ticket], ask: true}]}, `+holdPayments+`]`)
	held := w.hold(w.free, `{"amount":10.10}`)
	const answer = `{"decision":"approve","values":{"ticket":"T-1"}}`
	w.Session(admin).Decide(held.ApprovalID, answer).Want(http.StatusForbidden)
	person := w.Session(requester)
	person.Decide(held.ApprovalID, `{"decision":"approve","values":{"ticket":"T-1","amount":9}}`).Want(http.StatusUnprocessableEntity)
	person.Decide(held.ApprovalID, answer).Want(http.StatusOK)
	approval := w.nextGate(held.ApprovalID)
	require.Empty(t, w.sent(), "filling in a form approves nothing")
	person.Approve(approval)
	w.free.Await(held.ID)
	require.Equal(t, []string{`{"amount":10.10,"ticket":"T-1"}`}, w.sent())
}
