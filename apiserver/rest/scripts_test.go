package rest_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/script"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const scriptsConfiguration = `
users: [{email: admin@example.com, role: owner}]
agents: [{name: helper, level: full}]
sources:
  - name: bank
    mcp: {url: %q}
    rules:
      - {name: cap, match: {tool: pay, when: "args.amount > 1000"}, actions: [{deny: Too much.}]}
      - {name: review, match: {tool: pay, when: "args.amount > 100"}, actions: [{hold: {}}]}
      - {name: hide, actions: [{redact: [card]}]}
  - name: mine
    tools:
      - {name: pay, script: 'return callTool("bank__pay", args)'}
      - {name: again, script: 'return callTool("mine__again").status'}
  - {name: code, builtin: {kind: code_runner}}
servers: [{name: main, sources: [bank, mine, code], scripts: true}]
`

func startBank(t *testing.T) (*servicetest.Holdpoint, *mcptest.Server, *servicetest.Client) {
	t.Parallel()
	bank := mcptest.New(t, mcptest.Tool{Name: "pay"})
	h := servicetest.Start(t, fmt.Sprintf(scriptsConfiguration, bank.URL))
	return h, bank, h.Key("admin@example.com", "helper")
}

func postScript(t *testing.T, key *servicetest.Client, source string) *servicetest.Response {
	t.Helper()
	body, err := json.Marshal(rest.ScriptRequest{Server: "main", Script: source})
	require.NoError(t, err)
	return key.Post("/v1/scripts", string(body))
}

func runScript(t *testing.T, key *servicetest.Client, source string) script.Outcome {
	t.Helper()
	return servicetest.Decode[script.Outcome](postScript(t, key, source).Want(http.StatusOK))
}

func TestOneRuleGivesOneAnswerThroughEveryDoor(t *testing.T) {
	h, bank, key := startBank(t)
	admin := h.Session("admin@example.com")
	mcp := func(tool, arguments string) string {
		return key.With("Accept", "application/json, text/event-stream").With("MCP-Protocol-Version", "2025-11-25").Post("/mcp/main",
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool+`","arguments":`+arguments+`}}`).Want(http.StatusOK).Body
	}
	const pay = `"script":"return callTool('bank__pay', args)","args":`
	for door, call := range map[string]func(arguments string) string{
		"HTTP": func(a string) string {
			return key.Post("/v1/calls", `{"server":"main","tool":"bank__pay","arguments":`+a+`}`).Body
		},
		"MCP":             func(a string) string { return mcp("bank__pay", a) },
		"script":          func(a string) string { return key.Post("/v1/scripts", `{"server":"main",`+pay+a+`}`).Body },
		"script over MCP": func(a string) string { return mcp("run_script", `{`+pay+a+`}`) },
		"registered tool": func(a string) string { return string(key.Call("main", "mine__pay", a).Result) },
		"code runner":     func(a string) string { return string(key.Call("main", "code__run", `{`+pay+a+`}`).Result) },
	} {
		sent := len(bank.Calls())
		decided := func(want ...string) {
			event := admin.Journal("kind=decision&source=bank")[0]
			require.Equal(t, want, []string{event.Outcome, event.Reason}, door)
		}

		const small = `{"amount":5,"id":9007199254740993,"card":"4242-4242"}`
		answer := call(small)
		decided("allow", "full_autonomy")
		require.Contains(t, answer, "9007199254740993", door)
		require.NotContains(t, answer, "4242-4242", door)
		require.Equal(t, small, bank.Calls()[sent].Arguments, door) //nolint:testifylint // JSONEq would round the digits.

		require.Contains(t, call(`{"amount":5000}`), "Too much.", door)
		decided("deny", "rule_denied")
		call(`{"amount":"900"}`)
		decided("deny", "rule_error")

		answer = call(fmt.Sprintf(`{"amount":500,"door":%q}`, door))
		decided("hold", "rule_hold")
		pending := admin.Pending()
		require.Len(t, pending, 1, door)
		require.Contains(t, answer, pending[0].ID, door)
		require.Len(t, bank.Calls(), sent+1, door)

		admin.Approve(pending[0].ID)
		require.Equal(t, store.CallSucceeded, key.Get("/v1/approvals/"+pending[0].ID+"?wait=90s").Call().Status, door)
		require.Len(t, bank.Calls(), sent+2, door)
	}
}

func TestRepeatedScriptSendsNoCallTwice(t *testing.T) {
	h, bank, key := startBank(t)
	key = key.With("Idempotency-Key", "once")
	const source = `return [1, 1, 500].map(amount => callTool("bank__pay", {amount}).status)`

	first := runScript(t, key, source)
	require.JSONEq(t, `["succeeded","succeeded","pending"]`, string(first.Result))
	h.Session("admin@example.com").Approve(first.Calls[2].ApprovalID)
	key.Await(first.Calls[2].ID)

	require.JSONEq(t, `["succeeded","succeeded","succeeded"]`, string(runScript(t, key, source).Result))
	other := runScript(t, key, `for (const amount of [2, 3, 4, 5]) try { callTool("bank__pay", {amount}) } catch {}`)
	require.Equal(t, "idempotency_key_reused", other.Calls[3].Reason)
	require.Len(t, bank.Calls(), 3)
}

func TestScriptReachesNoFurtherThanItsKey(t *testing.T) {
	h, bank, _ := startBank(t)
	narrow := h.Key("admin@example.com", "helper", account.Reach{Tools: []string{"mine__pay"}})
	require.Equal(t, "outside_key", runScript(t, narrow, `callTool("bank__pay", {amount: 1})`).Calls[0].Reason)
	require.Contains(t, string(narrow.Call("main", "mine__pay", `{"amount":1}`).Result), "ended as denied: outside_key")
	require.Empty(t, bank.Calls())

	postScript(t, h.DataDir(), "").Want(http.StatusForbidden)
	narrow.Post("/v1/scripts", `{"server":"other","script":""}`).Want(http.StatusNotFound)
}

func TestRunawayScriptsLeaveTheServerWorking(t *testing.T) {
	_, _, key := startBank(t)
	require.Equal(t, "failed", runScript(t, key, `for (let s = "x"; ; ) (s += s).indexOf("y")`).Status)
	require.Equal(t, "call_limit", runScript(t, key, `for (;;) callTool("bank__pay", {amount: 1})`).Error.Code)
	require.Equal(t, store.CallSucceeded, key.Call("main", "mine__again", `{}`).Status)
	require.Equal(t, store.CallSucceeded, key.Call("main", "bank__pay", `{"amount":1}`).Status)
}

func TestCurlsDefaultContentTypeIsJSONOnlyBesideABearer(t *testing.T) {
	h, _, key := startBank(t)
	const form = "application/x-www-form-urlencoded"
	postScript(t, key.With("Content-Type", form), "return 1").Want(http.StatusOK)
	h.Anonymous().With("Content-Type", form).Post("/v1/sessions", `{"email":"admin@example.com","password":"any"}`).Want(http.StatusUnsupportedMediaType)
}
