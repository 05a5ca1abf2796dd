package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
)

const digits = `{"id":9007199254740993,"price":10.10}`

func TestAnAllowedCallComesBackByteForByte(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	require.Equal(t, mcptest.Structured(digits), string(ask(t, f.key, "tools/call", calling("up__echo", digits)).Result))
	require.Equal(t, digits, f.upstream.Calls()[0].Arguments)
	require.Empty(t, f.upstream.Calls()[0].Header.Get("Authorization"))

	duplicate := call(t, f.key, "up__echo", `{"amount":1,"amount":900}`)
	require.True(t, duplicate.IsError)
	require.Equal(t, "invalid_arguments", duplicate.Meta.Call.Reason)
	require.Len(t, f.upstream.Calls(), 1)
}

func TestAHeldCallIsPendingAndThenHasItsResult(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	pending := call(t, f.key, "up__pay", digits)
	held := pending.Meta.Call
	require.False(t, pending.IsError)
	for _, want := range []string{"pending", "approval_id: " + held.ApprovalID, f.URL + "/approvals/" + held.ApprovalID, "approval_status", "Do not call the tool again"} {
		require.Contains(t, pending.text(), want)
		require.Contains(t, decode[gate.Call](t, pending.Structured).Message, want)
	}

	again := call(t, f.key, "up__pay", digits).Meta.Call
	require.True(t, again.Repeat)
	require.Equal(t, held.ApprovalID, again.ApprovalID)
	require.Equal(t, store.CallPending, call(t, f.key, "approval_status", fmt.Sprintf(`{"approval_id":%q,"wait_seconds":0.05}`, held.ApprovalID)).Meta.Call.Status)
	require.Contains(t, call(t, f.Key(admin, "helper"), "approval_status", statusOf(held.ApprovalID)).text(), "no call with that approval_id")
	require.Empty(t, f.upstream.Calls())

	f.Session(admin).Approve(held.ApprovalID)
	done := call(t, f.key, "approval_status", statusOf(held.ApprovalID))
	require.False(t, done.IsError)
	require.Equal(t, digits, string(done.Structured))
	require.Contains(t, done.text(), "succeeded")
	require.Len(t, f.upstream.Calls(), 1)
}

func TestAModelIsToldOfARefusalAndOfAnEdit(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	decide := func(arguments, decision string) result {
		id := call(t, f.key, "up__pay", arguments).Meta.Call.ApprovalID
		f.Session(admin).Decide(id, decision).Want(http.StatusOK)
		return call(t, f.key, "approval_status", statusOf(id))
	}

	refused := decide(`{"amount":900}`, `{"decision":"deny","note":"Too much."}`)
	require.True(t, refused.IsError)
	require.Contains(t, refused.text(), "denied (rejected)")
	require.Contains(t, refused.text(), "Too much.")

	edited := decide(`{"amount":800}`, `{"decision":"approve","revision":1,"arguments":{"amount":80}}`)
	require.JSONEq(t, `{"amount":80}`, string(edited.Structured))
	require.Contains(t, edited.text(), "changed the arguments")
}

func TestAQuickApprovalReturnsInline(t *testing.T) {
	t.Parallel()
	f := start(t, "wait: 2m")
	approver := f.Session(admin)
	reply := make(chan []*mcpwire.Message)
	go func() {
		reply <- messages(t, f.key.Post(endpoint, rpc("tools/call", `{"name":"up__pay","arguments":{"amount":1},"_meta":{"progressToken":"p"}}`)))
	}()
	require.Eventually(t, func() bool { return len(approver.Pending()) == 1 }, patience, 20*time.Millisecond)
	waiting := approver.Approve(approver.Pending()[0].ID)

	all := receive(t, reply)
	require.Contains(t, string(all[0].Params), waiting.URL)
	done := decode[result](t, all[len(all)-1].Result)
	require.Equal(t, "{\"amount\":1}\n", done.text())
}

func TestTheServersWaitEndsInPending(t *testing.T) {
	t.Parallel()
	pending := call(t, start(t, "wait: 1s").key, "up__pay", "{}")
	require.False(t, pending.IsError)
	require.Equal(t, store.CallPending, pending.Meta.Call.Status)
}

func TestKeyThreadAndJustificationComeFromMetaOrHeaders(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	call(t, f.key.With("Idempotency-Key", "once"), "up__echo", digits)
	repeated := ask(t, f.key, "tools/call", `{"name":"up__echo","arguments":`+digits+`,"_meta":{"holdpoint/idempotency_key":"once"}}`)
	require.Equal(t, digits, string(decode[result](t, repeated.Result).Structured))
	require.Len(t, f.upstream.Calls(), 1)
	require.Contains(t, string(ask(t, f.key.With("Idempotency-Key", "once"), "tools/call", calling("up__echo", "{}")).Error.Data), "idempotency_key_reused")

	held := ask(t, f.key.With("Holdpoint-Thread-Id", "t1").With("Holdpoint-Justification", "unused"), "tools/call",
		`{"name":"up__pay","_meta":{"holdpoint/justification":"The invoice is due."}}`)
	card := f.Session(admin).Gate(decode[result](t, held.Result).Meta.Call.ApprovalID)
	require.Equal(t, []string{"t1", "The invoice is due."}, []string{card.ThreadID, card.Justification})
}

func TestProgressAndLogsGoToWhoAskedForThem(t *testing.T) {
	t.Parallel()
	f := start(t, "", mcptest.Tool{Name: "work", Handle: func(_ context.Context, c *mcptest.Call) string {
		c.Progress(1, 2, "half")
		c.Log("debug", "detail")
		c.Log("error", "trouble")
		return mcptest.Text("done")
	}})
	require.Len(t, messages(t, f.key.Post(endpoint, rpc("tools/call", `{"name":"up__work"}`))), 1)

	session := f.key.With(mcpwire.HeaderSession, "s")
	require.Nil(t, ask(t, session, "logging/setLevel", `{"level":"warning"}`).Error)
	all := messages(t, session.Post(endpoint, rpc("tools/call", `{"name":"up__work","_meta":{"progressToken":9007199254740993}}`)))
	require.Len(t, all, 3)
	require.Contains(t, string(all[0].Params), `"progressToken":9007199254740993`)
	require.Contains(t, string(all[1].Params), "trouble")
}

func TestOnlyItsOwnSessionCancelsACall(t *testing.T) {
	t.Parallel()
	running := make(chan context.Context)
	f := start(t, "", mcptest.Tool{Name: "hang", Handle: func(ctx context.Context, _ *mcptest.Call) string {
		running <- ctx
		<-ctx.Done()
		return mcptest.Text("late")
	}})
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	session, reply := f.key.With(mcpwire.HeaderSession, "mine"), make(chan result)
	go func() { reply <- call(t, session, "up__hang", "{}") }()
	tool := receive(t, running)

	f.key.With(mcpwire.HeaderSession, "other").Post(endpoint, cancel).Want(http.StatusAccepted)
	f.Key(admin, "helper").With(mcpwire.HeaderSession, "mine").Post(endpoint, cancel).Want(http.StatusAccepted)
	call(t, session.With(mcpwire.HeaderSession, "third"), "up__echo", "{}")
	require.NoError(t, tool.Err())

	session.Post(endpoint, cancel).Want(http.StatusAccepted)
	require.Equal(t, store.CallUnknown, receive(t, reply).Meta.Call.Status)
	receive(t, tool.Done())
}

func TestAnUpstreamThatDropsOrForgetsIsSentEachCallOnce(t *testing.T) {
	t.Parallel()
	f := start(t, "", mcptest.Tool{Name: "drop", Handle: mcptest.Drop})
	call(t, f.key, "up__echo", "{}")
	lost := call(t, f.key, "up__drop", "{}")
	require.True(t, lost.IsError)
	require.Equal(t, store.CallUnknown, lost.Meta.Call.Status)
	require.NotContains(t, lost.text(), "did not run")

	f.upstream.ForgetSessions()
	require.False(t, call(t, f.key, "up__echo", "{}").IsError)
	require.Len(t, f.upstream.Calls(), 3)
}

func TestAnUpstreamsFormGoesToTheRequester(t *testing.T) {
	t.Parallel()
	f := start(t, "", mcptest.Tool{Name: "book", Handle: func(ctx context.Context, c *mcptest.Call) string {
		return mcptest.Text(c.Elicit(ctx, "Which seat?", `{"type":"object","properties":{"seat":{"type":"string"}}}`))
	}})
	id := call(t, f.key, "up__book", "{}").Meta.Call.ApprovalID
	f.Session(admin).Decide(id, `{"decision":"approve","values":{"seat":"4A"}}`).Want(http.StatusOK)
	require.Contains(t, call(t, f.key, "approval_status", statusOf(id)).text(), `{"action":"accept","content":{"seat":"4A"}}`)
	require.Len(t, f.upstream.Calls(), 1)
}

func TestAScriptsCallsAreAdmittedOneByOne(t *testing.T) {
	t.Parallel()
	const script = `{"script":"const out = []; for (const t of ['echo','pay','wipe']) out.push((await callTool('up__'+t, {})).status); return out.join()"}`
	require.NotNil(t, ask(t, start(t, "").key, "tools/call", calling("run_script", script)).Error)

	f := start(t, "scripts: true")
	require.Contains(t, string(ask(t, f.key, "tools/list", "{}").Result), `"run_script"`)
	require.Contains(t, call(t, f.key, "run_script", script).text(), "succeeded,pending,denied")
	require.Len(t, f.upstream.Calls(), 1)
}

func TestAHeldCallIsATaskForAClientWithTheExtension(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	type task struct {
		ResultType string `json:"resultType"`
		ID         string `json:"taskId"`
		Status     string `json:"status"`
		Message    string `json:"statusMessage"`
		Result     result `json:"result"`
	}
	about := func(method string, of task) task {
		return decode[task](t, askSessionless(t, f.key, method, fmt.Sprintf(`{"taskId":%q}`, of.ID)).Result)
	}
	create := func(tool, arguments string) task {
		return decode[task](t, askSessionless(t, f.key, "tools/call", calling(tool, arguments)).Result)
	}
	require.Equal(t, "complete", create("up__echo", "{}").ResultType)

	held := create("up__pay", digits)
	require.Equal(t, []string{"task", "working"}, []string{held.ResultType, held.Status})
	require.NotNil(t, askSessionless(t, f.Key(admin, "helper"), "tasks/get", fmt.Sprintf(`{"taskId":%q}`, held.ID)).Error)
	require.Nil(t, askSessionless(t, f.key, "tasks/update", fmt.Sprintf(`{"taskId":%q,"inputResponses":{"a":{"action":"accept"}}}`, held.ID)).Error)
	require.Equal(t, "working", about("tasks/get", held).Status)

	f.Session(admin).Approve(held.Message[strings.LastIndex(held.Message, "/")+1:])
	f.key.Await(held.ID)
	done := about("tasks/get", held)
	require.Equal(t, "completed", done.Status)
	require.Equal(t, digits, string(done.Result.Structured))

	withdrawn := create("up__pay", "{}")
	about("tasks/cancel", withdrawn)
	require.Equal(t, "cancelled", about("tasks/get", withdrawn).Status)
}
