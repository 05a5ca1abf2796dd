package runs_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/runs"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	startPath = "/v1/workflows/w/runs"
	payInput  = `nodes: [{id: pay, tool: shop__pay, arguments: "=input"}]`
)

func field(t *testing.T, call *gate.Call, name string) string {
	t.Helper()
	var result struct {
		Structured map[string]any `json:"structuredContent"`
	}
	require.NoError(t, json.Unmarshal(call.Result, &result))
	require.Contains(t, result.Structured, name, "%s", call.Result)
	return result.Structured[name].(string)
}

func TestAWorkflowIsNoWayRoundALevelOrACeiling(t *testing.T) {
	t.Parallel()
	w := start(t, payInput)
	reason := func(key *servicetest.Client) string {
		return key.Post(startPath, `{}`).Want(http.StatusForbidden).Call().Reason
	}
	reader := w.Key("support@example.com", "reader")
	require.Equal(t, "read_only", reason(reader))
	require.Equal(t, "over_ceiling", reason(w.Key("support@example.com", "trusted", account.Reach{Ceiling: policy.BehaviourWrite})))
	require.Equal(t, "outside_key", reason(w.Key("support@example.com", "trusted", account.Reach{Tools: []string{"pay"}})))

	narrow := w.Key("support@example.com", "trusted", account.Reach{Tools: []string{"workflows__w"}})
	require.Equal(t, "outside_key", servicetest.Decode[runs.Run](narrow.Post(startPath+"?wait=1m", `{}`).Want(http.StatusCreated)).Reason)
	require.Empty(t, w.sent())

	w.define(`nodes: [{id: look, tool: shop__look}]`)
	require.Equal(t, store.RunSucceeded, servicetest.Decode[runs.Run](reader.Post(startPath+"?wait=1m", `{}`).Want(http.StatusCreated)).Status)

	// A script could call anything on the server, the privileged builder included.
	w.define(`nodes: [{id: run, tool: code__run, arguments: {script: "return (await callTool('workflows__w', {})).status"}}], output: "=steps.run.result"`)
	held := w.Key("support@example.com", "careful").Post(startPath, `{}`).Want(http.StatusAccepted).Call()
	require.Equal(t, policy.TierPrivileged, w.support.Gate(held.ApprovalID).Tier)
	require.Equal(t, `"failed"`, string(w.ends(w.support, w.begin(`{}`), store.RunSucceeded).Output))
}

func TestAnApprovedStartBindsTheVersionAndKeepsTheKey(t *testing.T) {
	t.Parallel()
	w := start(t, payInput)
	key := w.Key("support@example.com", "careful")
	stale := key.Post(startPath, `{"input":{"n":1}}`).Want(http.StatusAccepted).Call()
	require.NotContains(t, key.Get("/v1/servers/main/tools").Body, "workflows__w")
	w.define(payInput + `, as_tool: true, output: "=steps.pay"`)
	w.support.Approve(stale.ApprovalID)
	require.Equal(t, gate.ReasonChanged, key.Await(stale.ID).Reason)

	require.Contains(t, key.Get("/v1/servers/main/tools").Body, "workflows__w")
	fresh := key.Call("main", "workflows__w", `{"n":"private"}`)
	w.support.Approve(fresh.ApprovalID)
	id := field(t, key.Await(fresh.ID), "run_id")
	report := key.Call("main", "workflows__run_status", `{"run_id":"`+id+`","wait_seconds":50}`)
	require.Equal(t, "succeeded", field(t, report, "status"))
	require.Contains(t, string(report.Result), "private")
	require.Equal(t, []string{`{"n":"private"}`}, w.sent())

	require.NotContains(t, w.support.Get("/v1/runs/"+id).Want(http.StatusOK).Body, "private")
	w.Key("support@example.com", "careful").Get("/v1/runs/" + id).Want(http.StatusNotFound)
	for _, event := range w.DataDir().Journal("kind=decision") {
		require.Equal(t, key.ID, event.KeyId)
	}
}

func TestARulesHoldParksAStepAndOnlyTheStarterSeesValues(t *testing.T) {
	t.Parallel()
	w := start(t, `nodes: [{id: look, tool: shop__look, arguments: "=input"}, {id: pay, tool: shop__pay, arguments: {big: true}}], output: "=steps.look"`)
	id := w.begin(`{"card":"private"}`)
	held := w.waiting(id, 1)["shop__pay"]
	require.Equal(t, "look:succeeded pay:waiting", statuses(read(w.finance, id)))
	w.finance.Approve(held.ID)
	require.JSONEq(t, `{"card":"private"}`, string(w.ends(w.support, id, store.RunSucceeded).Output))
	for _, other := range []*servicetest.Client{w.finance, w.DataDir()} {
		require.NotContains(t, other.Get("/v1/runs/"+id).Want(http.StatusOK).Body, "private")
	}
	require.NotContains(t, w.DataDir().Get("/v1/journal").Body, "private")
	w.Apply(`users: [{email: other@example.com}]`)
	stranger := w.Token("other@example.com", identity.Read)
	stranger.Get("/v1/runs/" + id).Want(http.StatusNotFound)
	require.NotContains(t, stranger.Get("/v1/runs").Want(http.StatusOK).Body, id)
	stranger.Post(startPath, `{}`).Want(http.StatusForbidden)
}

func TestAFreezeStopsAWaitingRun(t *testing.T) {
	t.Parallel()
	w := start(t, twoReviews)
	id := w.begin(`{}`)
	gates := w.waiting(id, 2)
	w.DataDir().Post("/v1/workspace/freeze", "").Want(http.StatusOK)
	require.Equal(t, "frozen", w.support.Post(startPath, `{}`).Code())
	w.finance.Approve(gates["a"].ID)
	require.Equal(t, "frozen", w.ends(w.support, id, store.RunFailed).Reason)
	require.Empty(t, w.sent())
}

func TestAStartIsCheckedAndMayBeRepeated(t *testing.T) {
	t.Parallel()
	w := start(t, payInput+`, input: {type: object, required: [n]}`)
	require.Equal(t, "invalid_input", w.support.Post(startPath, `{"input":{}}`).Code())
	require.Equal(t, "workflow_not_found", w.support.Post("/v1/workflows/none/runs", `{}`).Code())
	require.Equal(t, "stale_revision", w.support.Post(startPath, `{"input":{"n":1},"version":7}`).Code())
	for _, c := range []*servicetest.Client{w.support, w.Key("support@example.com", "trusted")} {
		c = c.With("Idempotency-Key", "once")
		together := make([]*servicetest.Response, 8)
		var group sync.WaitGroup
		for i := range together {
			group.Go(func() { together[i] = c.Post(startPath+"?wait=1m", `{"input":{"n":1}}`) })
		}
		group.Wait()
		first := servicetest.Decode[runs.Run](together[0])
		for _, reply := range together {
			require.Equal(t, first.ID, servicetest.Decode[runs.Run](reply.Want(http.StatusCreated)).ID)
		}
		require.Equal(t, first.ID, servicetest.Decode[runs.Run](c.Post(startPath, `{"input":{"n":1}}`)).ID)
		c.Post(startPath, `{"input":{"n":2}}`).Want(http.StatusUnprocessableEntity)
	}
	require.Len(t, w.sent(), 2)
}

func TestSavingNamesTheNodeAndKeepsMembersToTheirServers(t *testing.T) {
	t.Parallel()
	w := start(t, payInput)
	w.Apply(`servers: [{name: closed, sources: [shop], groups: [finance]}]`)
	save := func(text string) *servicetest.Response {
		return w.support.Do(http.MethodPut, "/v1/workflows/mine", text)
	}
	require.Contains(t, save(`{"server":"main","nodes":[{"id":"a","tool":"shop__pya"}]}`).Body, `node \"a\": server main has no tool \"shop__pya\"; did you mean \"shop__pay\"?`)
	require.Contains(t, save(`{"server":"main","nodes":[{"id":"a","script":"return ("}]}`).Want(http.StatusUnprocessableEntity).Body, `node \"a\"`)
	const nodes = `"nodes":[{"id":"a","tool":"shop__pay"}]}`
	save(`{"server":"main","schedule":{"cron":"61 * * * *"},` + nodes).Want(http.StatusUnprocessableEntity)
	for _, beyond := range []string{`"server":"closed"`, `"server":"main","as_tool":true`, `"server":"main","owner":"admin@example.com"`} {
		save(`{` + beyond + `,` + nodes).Want(http.StatusForbidden)
	}
	save(`{"server":"main",` + nodes).Want(http.StatusOK)
	require.Equal(t, "in_use", w.DataDir().Do(http.MethodDelete, "/v1/servers/main", "").Code())
}

func TestSavingWarnsOfNamesThatTheSchemasDoNotHave(t *testing.T) {
	t.Parallel()
	w := start(t, payInput)
	const schema = `{"type":"object","properties":{"amount":{}},"required":["amount"]}`
	w.Apply(`{sources: [{name: own, tools: [{name: pay, input_schema: ` + schema + `, script: "return 1"}]}], servers: [{name: main, sources: [shop, own]}]}`)
	save := func(name, arguments string) string {
		return w.support.Do(http.MethodPut, "/v1/workflows/"+name,
			`{"server":"main","input":`+schema+`,"nodes":[{"id":"a","tool":"own__pay","arguments":`+arguments+`}]}`).Want(http.StatusOK).Body
	}
	wrong := save("wrong", `{"sum":"=input.amout"}`)
	require.Contains(t, wrong, `own__pay requires the argument \"amount\"`)
	require.Contains(t, wrong, `own__pay does not declare the argument \"sum\"`)
	require.Contains(t, wrong, `the input schema does not declare \"amout\"`)
	require.NotContains(t, save("right", `{"amount":"=input.amount"}`), `node \"a\"`)
	require.NotContains(t, save("whole", `"=input"`), `node \"a\"`)
}

func TestAStepThatWasHeldCannotStartARun(t *testing.T) {
	t.Parallel()
	w := start(t, `nodes: [{id: run, tool: code__run, arguments: {script: "return (await callTool('workflows__inner', {})).status"}}], output: "=steps.run.result"`)
	w.Apply(`{workflows: [{name: inner, server: main, as_tool: true, nodes: [{id: pay, tool: shop__pay}]}],
  sources: [{name: code, builtin: {kind: code_runner}, rules: [{name: review, actions: [{hold: {approvers: ["group:finance"]}}]}]}]}`)
	id := w.begin(`{}`)
	w.finance.Approve(w.waiting(id, 1)["code__run"].ID)
	require.Equal(t, `"failed"`, string(w.ends(w.support, id, store.RunSucceeded).Output))
	require.Empty(t, w.sent())
}

func TestAnAgentsDraftCannotRun(t *testing.T) {
	t.Parallel()
	w := start(t, `nodes: [{id: draft, tool: builder__draft, arguments: "=input"}]`)
	key := w.Key("support@example.com", "trusted")
	wrong := key.Call("main", "builder__draft", `{"definition":"{name: new, server: main, nodes: [{id: a, wait: 1s, next: b}]}"}`)
	require.Contains(t, string(wrong.Result), "there is no node")
	const draft = `{"definition":"{name: new, server: main, nodes: [{id: a, tool: shop__pay}]}"}`
	require.Contains(t, field(t, key.Call("main", "builder__draft", draft), "url"), runs.EditorPath)
	key.Post("/v1/workflows/new/runs", `{}`).Want(http.StatusNotFound)
	key.Do(http.MethodPut, "/v1/workflows/new", `{}`).Want(http.StatusForbidden)

	id := w.begin(draft)
	w.ends(w.support, id, store.RunSucceeded)
	step := w.DataDir().Journal("kind=decision")[0]
	require.Equal(t, []string{id, "privileged", "workflow_step"}, []string{step.RunId, step.Tier, step.Reason})
}
