package turns_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
	"github.com/holdpoint/holdpoint/turns/modeltest"
)

const (
	yes       = `{"approved":true}`
	bigRefund = `{"amount":10.10,"id":9007199254740993}`
)

func TestOfThreeCallsOnlyTheHeldOneRunsOnResume(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	paused := w.say("t", "call shop__look {\"n\":1}\ncall shop__refund "+bigRefund+"\ncall shop__look {\"n\":3}")
	require.Equal(t, []string{`{"n":1}`, `{"n":3}`}, paused.results)
	require.Len(t, paused.questions, 1)
	require.Equal(t, bigRefund, string(paused.questions[0].Preview))

	w.restart()
	for range 2 {
		resumed := w.resume(w.approving, "t", resolved(paused.questions[0], yes))
		require.Equal(t, []string{bigRefund}, resumed.results)
		require.NotContains(t, resumed.types, "TOOL_CALL_START")
		require.Equal(t, `Heard: {"n":1} | `+bigRefund+` | {"n":3}`, resumed.text)
	}
	require.Equal(t, []string{`look {"n":1}`, `look {"n":3}`, "refund " + bigRefund}, w.sent())
	require.Len(t, w.model.Requests(), 2)
	events := w.token.Get("/v1/journal?limit=500").Body
	require.Contains(t, events, `"channel":"agui"`)
	require.NotContains(t, events, `"other_channel":true`)
}

func TestOnlyAPersonWhoMayDecideDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	q := w.say("t", `call shop__refund {"amount":1}`).questions[0]
	require.NoError(t, w.Manage.CreateWorkspace(t.Context(), identity.DataDir("default"), "other", owner))
	beside := func(token string) *servicetest.Client { return w.key.With(auth.ApproverHeader, token) }
	for i, refusal := range []struct {
		as   *servicetest.Client
		code string
	}{
		{w.key, "approver_required"},
		{w.key.With("Cookie", w.Session(owner).Header.Get("Cookie")), "approver_required"},
		{beside(w.key.Secret), "approver_invalid"},
		{beside(w.Options.AdminToken), "approver_invalid"},
		{beside(w.In("other").Token(owner, identity.Decide).Secret), "approver_invalid"},
		{beside(w.Token(owner, identity.Manage).Secret), "cannot_decide"},
		{beside(w.Token(member, identity.Decide).Secret), "not_approver"},
		{w.Key(owner, "support").With(auth.ApproverHeader, w.token.Secret), "approval_not_found"},
	} {
		require.Equal(t, refusal.code, w.resume(refusal.as, "t", resolved(q, yes)).errorCode, i)
	}
	for _, payload := range []string{`{}`, `{"approved":"yes"}`, `{"approved":true,"arguments":{}}`} {
		require.Equal(t, "invalid_resume", w.resume(w.approving, "t", resolved(q, payload)).errorCode, payload)
	}
	require.Equal(t, "invalid_resume", w.resume(w.approving, "another", resolved(q, yes)).errorCode)
	require.Equal(t, store.GatePending, w.token.Gate(q.ID).Status)
	w.until(func() bool { return strings.Contains(w.token.Get("/v1/journal").Body, "approver_required") })
	require.Equal(t, "agent_not_found", w.plain.Post("/agui/support", "{}").Code())
}

func TestARuleHoldIsDecidedInThePortalAndTheTurnGoesOnByItself(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	paused := w.say("t", `call shop__close {}`)
	q := paused.questions[0]
	require.NotContains(t, paused.body, "internal-7", "the agent may not read what a rule set")
	require.Equal(t, []string{"ledger"}, q.Changed)
	require.Contains(t, w.resume(w.approving, "t", resolved(q, "null")).body, "internal-7")
	require.NotEmpty(t, w.resume(w.approving, "t", resolved(q, yes)).errorCode, "the rule takes no decision from the API")
	require.Empty(t, w.sent())

	w.Session(owner).Approve(q.ID)
	w.until(func() bool { return len(w.model.Requests()) == 2 })
	require.Equal(t, `Heard: {"ledger":"internal-7"}`, w.resume(w.key, "t", resolved(q, "null")).text)
	require.Contains(t, w.token.Get("/v1/journal").Body, `"other_channel":true`)
}

func TestTwoHoldsAreEditedAndAbandoned(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	qs := w.say("t", "call shop__refund {\"amount\":1,\"to\":{\"a\":1,\"b\":2}}\ncall shop__refund {\"amount\":2}").questions
	require.Len(t, qs, 2)
	edit, abandon := resolved(qs[0], `{"approved":true,"editedArgs":{"amount":0.50,"to":{"b":2}}}`), `{"interruptId":"`+qs[1].ID+`","status":"cancelled"}`
	require.Equal(t, "invalid_resume", w.resume(w.approving, "t", edit).errorCode)
	require.Equal(t, "invalid_decision", w.resume(w.approving, "t", resolved(qs[0], `{"approved":true,"editedArgs":{"to":null}}`), abandon).errorCode)
	require.Empty(t, w.sent())

	require.Regexp(t, `"edits".*"amount":0.50.* \| .*"cancelled"`, w.resume(w.approving, "t", edit, abandon).text)
	require.Equal(t, []string{`refund {"amount":0.50,"to":{"b":2}}`}, w.sent())
}

func TestAFormIsAnInterrupt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	q := w.say("t", `call shop__ask {}`).questions[0]
	require.Equal(t, store.GateForm, q.Kind)
	require.Contains(t, w.resume(w.approving, "t", resolved(q, `{"approved":true,"values":{"size":"large"}}`)).text, "large")
	require.Len(t, w.sent(), 1)
}

func TestAMessageBeginsOneTurnAndTheThreadIsRemembered(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for range 2 {
		require.Equal(t, `Heard: {}`, w.agui(w.key, "t", userSays("m", `call shop__look {}`)).text)
	}
	require.Len(t, w.sent(), 1)
	require.Equal(t, "message_id_reused", w.agui(w.key, "t", userSays("m", "other")).errorCode)
	require.Equal(t, "too_long", w.say("t", strings.Repeat("a", 1<<20+1)).errorCode)
	require.Equal(t, "empty_message", w.say("t", " ").errorCode)

	roles := func() (all []string) {
		requests := w.model.Requests()
		for _, m := range requests[len(requests)-1].Messages {
			all = append(all, m.Role)
		}
		return all
	}
	require.Contains(t, string(w.model.Requests()[0].Tools), `"name":"shop__refund"`)
	w.say("t", "again")
	require.Equal(t, []string{"system", "user", "assistant", "tool", "assistant", "user"}, roles())
	w.agui(w.Key(member, "support"), "t", userSays("m", "another key"))
	require.Equal(t, []string{"system", "user"}, roles())
}

func TestAStreamComesFromAnyReplicaAndEndsWhenItsOwnStops(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	stall := make(chan struct{})
	w.model.Script(modeltest.Reply{Text: "First words", Stall: stall})
	request := `{"threadId":"t","runId":"run",` + userSays("m", "hello") + `}`
	untilFirstWord := func(as *servicetest.Client) func() *aguiRun {
		whole := w.stream(as, "/agui/support", request, "First")
		return func() *aguiRun { return readRun(t, whole()) }
	}
	here := untilFirstWord(w.key)
	stopping, staying := w.Replica(), w.Replica()
	cutShort, elsewhere := untilFirstWord(w.key.On(stopping)), untilFirstWord(w.key.On(staying))
	stopping.Stop()
	require.Equal(t, "stopping", cutShort().errorCode)
	close(stall)
	require.Equal(t, "First words", here().text)
	require.Equal(t, "First words", elsewhere().text)
	require.Len(t, w.model.Requests(), 1)
}
