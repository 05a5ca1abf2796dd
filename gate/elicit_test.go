package gate_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
)

var asksForACode = mcptest.Tool{Handle: func(ctx context.Context, call *mcptest.Call) string {
	return mcptest.Structured(call.Elicit(ctx, "Which code?", `{"type":"object","properties":{"code":{"type":"integer"}},"required":["code"]}`))
}}

func TestToolsOwnFormGoesToTheRequesterAndTheCallGoesOn(t *testing.T) {
	w := start(t, asksForACode)
	trusted, requester := w.Key(member, "trusted"), w.Session(member)
	call := trusted.Call("main", "bank__note", `{}`)
	require.Equal(t, []string{"pending", gate.ReasonInputRequired}, []string{string(call.Status), call.Reason})
	require.True(t, trusted.Call("main", "bank__note", `{}`).Repeat)
	require.Equal(t, "Which code?", requester.Gate(call.ApprovalID).Prompt)

	const answer = `{"decision":"approve","values":{"code":9007199254740993}}`
	w.admin.Decide(call.ApprovalID, answer).Want(http.StatusForbidden)
	requester.Decide(call.ApprovalID, `{"decision":"approve","values":{"code":"x"}}`).Want(http.StatusUnprocessableEntity)
	requester.Decide(call.ApprovalID, answer).Want(http.StatusOK)

	done := trusted.Await(call.ID)
	require.Equal(t, store.CallSucceeded, done.Status)
	require.Contains(t, string(done.Result), "9007199254740993")
	require.Len(t, w.upstream.Calls(), 1)
}

func TestApprovedCallsFormCanBeDeclined(t *testing.T) {
	w := start(t, asksForACode)
	call := w.hold(`{}`)
	w.admin.Approve(call.ApprovalID)
	w.eventually(func() bool { return w.admin.Gate(call.ApprovalID).NextGateID != "" })
	w.Session(member).Decide(w.admin.Gate(call.ApprovalID).NextGateID, `{"decision":"deny"}`).Want(http.StatusOK)
	require.Contains(t, string(w.key.Await(call.ApprovalID).Result), "decline")
	require.Len(t, w.upstream.Calls(), 1)
}

func TestStopDeclinesAFormThatAToolWaitsFor(t *testing.T) {
	w := start(t, asksForACode)
	w.Key(member, "trusted").Call("main", "bank__note", `{}`)
	w.Stop()
	require.Equal(t, []string{"cancelled"}, w.sql(`SELECT status FROM gates`))
	require.Equal(t, []string{"succeeded"}, w.sql(`SELECT status FROM calls`))
}
