package policytest

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin     = "admin@example.com"
	requester = "requester@example.com"
	first     = "finance-1@example.com"
	second    = "finance-2@example.com"
)

// newUpstream serves tools that echo their arguments, but for fail, which reports them as its own failure.
func newUpstream(t *testing.T) *mcptest.Server {
	t.Helper()
	tools := []mcptest.Tool{
		{Name: "pay", Annotations: mcptest.Write}, {Name: "rm"},
		{Name: "typed", Annotations: mcptest.Write, InputSchema: `{"type":"object","properties":{"amount":{"type":"number"}}}`},
		{Name: "fail", Handle: func(_ context.Context, call *mcptest.Call) string {
			return mcptest.Failure(`{"error":` + call.Arguments + `}`)
		}},
	}
	for name := range strings.FieldsSeq("read ls recall get account_delete_self Bulk_Credential_Export tenant_scope_bypass mass_principal_revoke") {
		tools = append(tools, mcptest.Tool{Name: name, Annotations: mcptest.Read})
	}
	return mcptest.New(t, tools...)
}

// world is a Holdpoint with one source, bank, on one server, main.
type world struct {
	*servicetest.Holdpoint

	t        *testing.T
	upstream *mcptest.Server

	// free and watched are the requester's keys, for a full and a supervised agent.
	free, watched *servicetest.Client
}

func newWorld(t *testing.T, sourceRules string) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, upstream: newUpstream(t), Holdpoint: servicetest.Start(t, `
users:
  - {email: `+admin+`, role: owner}
  - {email: `+requester+`}
  - {email: `+first+`, groups: [finance]}
  - {email: `+second+`, groups: [finance]}
agents: [{name: free, level: full}, {name: watched}]`)}
	w.setRules(sourceRules)
	w.Apply(`servers: [{name: main, sources: [bank], on_pause: hold}]`)
	w.free, w.watched = w.Key(requester, "free"), w.Key(requester, "watched")
	return w
}

func (w *world) setRules(rules string) {
	w.t.Helper()
	w.Apply(`sources: [{name: bank, mcp: {url: "` + w.upstream.URL + `"}, rules: ` + rules + `}]`)
}

func pay(key *servicetest.Client, arguments string) *gate.Call {
	return key.Call("main", "bank__pay", arguments)
}

// hold makes a payment that must be held.
func (w *world) hold(key *servicetest.Client, arguments string) *gate.Call {
	w.t.Helper()
	call := pay(key, arguments)
	require.Equal(w.t, store.CallPending, call.Status, call.Message)
	return call
}

// sent returns the arguments of every call that reached the tool.
func (w *world) sent() (arguments []string) {
	for _, call := range w.upstream.Calls() {
		arguments = append(arguments, call.Arguments)
	}
	return arguments
}

func ending(call *gate.Call) string {
	return strings.TrimSpace(string(call.Status) + " " + call.Reason)
}

// callMCP calls a tool through the MCP door, and returns what the reply says of the call, with the reply as its result.
func callMCP(t *testing.T, key *servicetest.Client, server, tool, arguments string) *gate.Call {
	t.Helper()
	response := key.With("Accept", "application/json, text/event-stream").Post("/mcp/"+server,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool+`","arguments":`+arguments+`}}`).Want(http.StatusOK)
	reply := servicetest.Decode[struct {
		Result jsontext.Value `json:"result"`
	}](response)
	var result struct {
		IsError bool `json:"isError"`
		Meta    struct {
			Call *gate.Call `json:"holdpoint/call"`
		} `json:"_meta"`
	}
	require.NoError(t, json.Unmarshal(reply.Result, &result), response.Body)
	call := result.Meta.Call
	switch {
	case call != nil:
		require.Equal(t, call.Status != store.CallSucceeded && call.Status.Final(), result.IsError, "a pending call is not an error")
	case result.IsError:
		call = &gate.Call{Status: store.CallFailed}
	default:
		call = &gate.Call{Status: store.CallSucceeded}
	}
	call.Result = reply.Result
	return call
}

// awaitGate returns the gate once it is as wanted.
func (w *world) awaitGate(gateID string, wanted func(*gate.View) bool) *gate.View {
	w.t.Helper()
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		view := w.DataDir().Gate(gateID)
		if wanted(view) {
			return view
		}
		require.False(w.t, view.CallStatus.Final() || time.Now().After(deadline), "the call is %s %s", view.CallStatus, view.CallReason)
	}
}

// nextGate returns the id of the gate that a call goes on to.
func (w *world) nextGate(gateID string) string {
	w.t.Helper()
	return w.awaitGate(gateID, func(v *gate.View) bool { return v.NextGateID != "" }).NextGateID
}
