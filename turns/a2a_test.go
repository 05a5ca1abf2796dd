package turns_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	refundCall = `{"tool":"shop__refund","arguments":` + bigRefund + `}`
	approve    = `{"decision":"approve"}`
)

func TestAnAgentWithoutAModelTakesAToolCallAndKeepsItsDigits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	approving := w.plain.With(auth.ApproverHeader, w.token.Secret)
	held := w.send(w.plain, "", refundCall)
	require.Equal(t, "TASK_STATE_INPUT_REQUIRED", held.Status.State)
	require.Contains(t, held.body, `"preview":`+bigRefund)
	require.Contains(t, w.send(w.plain, held.ID, approve).failure, "approver_required")
	require.Contains(t, w.send(approving, held.ID, `{"decision":"approve","scopes":"always"}`).failure, "decision_expected")

	done := w.send(approving, held.ID, approve)
	require.Equal(t, "TASK_STATE_COMPLETED", done.Status.State)
	require.Contains(t, done.body, `"structuredContent":`+bigRefund)
	again := w.send(approving, held.ID, approve)
	require.Equal(t, "TASK_STATE_COMPLETED", again.Status.State, again.failure)
	require.Contains(t, again.body, `"structuredContent":`+bigRefund)
	require.Equal(t, []string{"refund " + bigRefund}, w.sent())
	require.Contains(t, w.token.Get("/v1/journal").Body, `"channel":"a2a"`)

	old := w.plain.Post("/a2a/plain", `{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":{"kind":"message","messageId":"m","role":"user",
		"parts":[{"kind":"data","data":{"tool":"shop__look","arguments":`+bigRefund+`}}]}}}`).Want(http.StatusOK).Body
	require.Contains(t, old, `"structuredContent":`+bigRefund)

	require.Equal(t, "TASK_STATE_REJECTED", w.send(approving, w.send(w.plain, "", refundCall).ID, `{"decision":"deny"}`).Status.State)
	require.Contains(t, w.send(w.plain, "", `{"text":"hello"}`).failure, "tool_call_expected")
	require.Contains(t, w.plain.With("A2A-Version", "2.0").Post("/a2a/plain", `{"jsonrpc":"2.0","id":1,"method":"GetTask","params":{"id":"x"}}`).Body, "-32009")

	run := readRun(t, w.plain.Post("/agui/plain", `{"threadId":"t","runId":"r",`+userSays("m", `{"tool":"shop__look","arguments":`+bigRefund+`}`)+`}`).Body)
	require.Equal(t, []string{bigRefund}, run.results)
}

func TestATaskBelongsToItsKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	held := w.send(w.plain, "", refundCall)
	other := w.Key(owner, "plain").With(auth.ApproverHeader, w.token.Secret)
	for _, method := range []string{"GetTask", "CancelTask", "SubscribeToTask"} {
		require.Contains(t, w.a2a(other, "plain", method, `{"id":"`+held.ID+`"}`).failure, "turn_not_found", method)
	}
	require.Contains(t, w.send(other, held.ID, approve).failure, "turn_not_found")
	require.NotContains(t, w.a2a(other, "plain", "ListTasks", `{}`).body, held.ID)
	require.Contains(t, w.a2a(w.plain, "plain", "ListTasks", `{}`).body, held.ID)

	require.Equal(t, "TASK_STATE_CANCELED", w.a2a(w.plain, "plain", "CancelTask", `{"id":"`+held.ID+`"}`).Status.State)
	require.Equal(t, store.GateCancelled, w.token.Gate(held.question().ID).Status)
	require.Empty(t, w.sent())
}

func TestAnAnswerCannotLandOnAGateOrRevisionThatItWasNotFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Apply(`servers: [{name: main, sources: [shop], rules: [
  {name: first, match: {tool: refund}, actions: [{hold: {decide_from: [api]}}]},
  {name: second, match: {tool: refund}, actions: [{hold: {decide_from: [api], quorum: 2, approvers: [` + owner + `, ` + member + `]}}]}]}]`)
	approving := w.plain.With(auth.ApproverHeader, w.token.Secret)
	held := w.send(w.plain, "", refundCall)
	second := w.send(approving, held.ID, approve).question()
	require.NotEqual(t, held.question().ID, second.ID)
	require.Contains(t, w.send(approving, held.ID, approve).failure, "approval_id_required")

	w.Token(member, "decide").Decide(second.ID, `{"decision":"approve","arguments":{"amount":900}}`).Want(http.StatusOK)
	require.Contains(t, w.send(approving, held.ID, `{"decision":"approve","approval_id":"`+second.ID+`"}`).failure, "stale_revision")
	require.Empty(t, w.sent())
}

func TestAnAuthGateIsAuthRequired(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	waiting := w.send(w.Key(member, "plain"), "", `{"tool":"personal__look"}`)
	require.Equal(t, "TASK_STATE_AUTH_REQUIRED", waiting.Status.State)
	require.Equal(t, store.GateAuth, waiting.question().Kind)
}

func TestALapseEndsTheTask(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Apply(`agents: [{name: plain, server: main, approval_expires: 1s}]`)
	taskID := w.send(w.plain, "", refundCall).ID
	w.until(func() bool { return w.getTask(taskID).Status.State == "TASK_STATE_REJECTED" })
	require.Contains(t, w.getTask(taskID).body, `"reason":"expired"`)
}

func TestASubscriberHearsOfADecisionMadeElsewhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	held := w.send(w.plain, "", refundCall)
	rest := w.stream(w.plain.With("A2A-Version", "1.0"), "/a2a/plain",
		`{"jsonrpc":"2.0","id":1,"method":"SubscribeToTask","params":{"id":"`+held.ID+`"}}`, "TASK_STATE_INPUT_REQUIRED")
	w.token.Approve(held.question().ID)
	require.Regexp(t, `(?s)artifactUpdate.*statusUpdate.*TASK_STATE_COMPLETED`, rest())
}
