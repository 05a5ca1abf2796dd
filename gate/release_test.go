package gate_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const desk = `
users:
  - {email: admin@example.com, role: owner}
  - {email: member@example.com, role: member}
agents:
  - {name: helper}
sources:
  - name: desk
    trust_reads: true
    local:
      undeclared: true
      tools: [{name: look, behaviour: read}, {name: wipe}]
    rules:
      - {name: gently, match: {tool: wipe}, actions: [{set: {gently: true}}, {hold: {}}]}
      - {name: results, actions: [{redact: [path]}]}
  - name: strict
    local: {tools: [{name: look}]}
  - name: scripts
    trust_reads: true
    tools: [{name: relay, behaviour: read, script: "return callTool('desk__look', {})"}]
servers:
  - {name: main, sources: [desk, strict, scripts], rules: [%s]}
`

func startLocal(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	h := servicetest.Start(t, fmt.Sprintf(desk, ""))
	return &world{Holdpoint: h, t: t, key: h.Key(member, "helper"), admin: h.Session(admin)}
}

func (w *world) approvedWipe() *gate.Call {
	w.t.Helper()
	call := w.key.Call("main", "desk__wipe", `{"path":"/a"}`)
	require.Equal(w.t, store.CallPending, call.Status, call.Message)
	require.Nil(w.t, call.Released)
	w.admin.Approve(call.ApprovalID)
	return call
}

// race runs the requests at once, each of them several times, and returns what was released.
func race(meanwhile func(), requests ...func() *gate.Call) (released []string) {
	var racers sync.WaitGroup
	var mu sync.Mutex
	for i := range 4 * len(requests) {
		racers.Go(func() {
			if call := requests[i%len(requests)](); call.Released != nil {
				mu.Lock()
				defer mu.Unlock()
				released = append(released, string(call.Released))
			}
		})
	}
	meanwhile()
	racers.Wait()
	return released
}

func TestAnApprovalIsReleasedOnceToRacingReadersOnTwoReplicas(t *testing.T) {
	w := startLocal(t)
	other := w.Replica()
	for round := range 5 {
		arguments := fmt.Sprintf(`{"path":"/a","n":1234567890123456789%d}`, round)
		here := w.key.With("Idempotency-Key", fmt.Sprint(round))
		call := here.Call("main", "desk__wipe", arguments)
		var requests []func() *gate.Call
		for _, key := range []*servicetest.Client{here, here.On(other)} {
			requests = append(requests,
				func() *gate.Call { return key.Await(call.ID) },
				func() *gate.Call { return key.Await(call.ApprovalID) },
				func() *gate.Call {
					return key.Post("/v1/calls?wait=90s", `{"server":"main","tool":"desk__wipe","arguments":`+arguments+`}`).Call()
				})
		}
		released := race(func() { w.admin.Approve(call.ApprovalID) }, requests...)
		require.Equal(t, []string{strings.TrimSuffix(arguments, "}") + `,"gently":true}`}, released)

		later := w.key.Await(call.ID)
		require.Equal(t, gate.ReasonAlreadyReleased, later.Reason)
		require.Nil(t, later.Released)
		require.Nil(t, later.Result)
	}
	require.Len(t, w.admin.Journal("kind=outcome&reason=released"), 5)
}

func TestRepeatsCollectOnceAndThenAskAgain(t *testing.T) {
	w := startLocal(t)
	call := w.approvedWipe()
	repeat := func() *gate.Call { return w.key.Call("main", "desk__wipe", `{"path":"/a"}`) }
	require.Len(t, race(func() {}, repeat), 1)
	again := repeat()
	require.Equal(t, store.CallPending, again.Status)
	require.NotEqual(t, call.ID, again.ID)
}

func TestAnAllowedLocalCallIsReleasedOncePerIdempotencyKey(t *testing.T) {
	w := startLocal(t)
	look := func(key *servicetest.Client) func() *gate.Call {
		return func() *gate.Call { return key.Call("main", "desk__look", `{"path":"/secret"}`) }
	}
	named := w.key.With("Idempotency-Key", "one")
	require.Equal(t, []string{`{"path":"/secret"}`}, race(func() {}, look(named), look(named.On(w.Replica()))))
	require.Len(t, race(func() {}, look(w.key)), 4)
	w.eventually(func() bool { return len(w.admin.Journal("kind=decision&tool=look")) == 5 })
}

func TestWhatHappensBetweenApprovalAndReleaseStopsIt(t *testing.T) {
	t.Parallel()
	for reason, meanwhile := range map[string]func(*world){
		"frozen":      func(w *world) { w.admin.Post("/v1/workspace/freeze", "").Want(http.StatusOK) },
		"rule_denied": func(w *world) { w.Apply(fmt.Sprintf(desk, `{name: stop, actions: [{deny: "No."}]}`)) },
		"changed_since_approval": func(w *world) {
			w.Apply(fmt.Sprintf(desk, `{name: more, actions: [{set: {force: true}}]}`))
		},
		"approval_unclaimed": func(w *world) {
			w.sql(`UPDATE calls SET due_at = due_at - interval '61 minutes'`)
			w.eventually(func() bool { return w.sql(`SELECT status FROM calls`)[0] == "not_run" })
		},
	} {
		t.Run(reason, func(t *testing.T) {
			w := startLocal(t)
			other, call := w.Replica(), w.approvedWipe()
			state, err := w.Gate.Advance(t.Context(), call.ApprovalID)
			require.NoError(t, err)
			require.Equal(t, string(store.CallApproved), state.GetCallStatus(), "a worker must leave the call to its caller")
			meanwhile(w)
			ended := w.key.On(other).Await(call.ID)
			require.Equal(t, store.CallNotRun, ended.Status)
			require.Equal(t, reason, ended.Reason)
			require.Nil(t, ended.Released)
		})
	}
}

func TestANewHoldAsksAgainBeforeTheRelease(t *testing.T) {
	w := startLocal(t)
	call := w.approvedWipe()
	w.Apply(fmt.Sprintf(desk, `{name: twice, actions: [{hold: {}}]}`))
	require.Equal(t, store.CallPending, w.key.Get("/v1/calls/"+call.ID+"?wait=10ms").Call().Status)
	w.admin.Approve(w.admin.Pending()[0].ID)
	require.JSONEq(t, `{"path":"/a","gently":true}`, string(w.key.Await(call.ID).Released))
}

func TestOnlyTheCallerCollectsAndItMayWithdrawInstead(t *testing.T) {
	w := startLocal(t)
	call := w.approvedWipe()
	w.Key(member, "helper").Get("/v1/calls/" + call.ID).Want(http.StatusNotFound)
	require.NotContains(t, w.key.Get("/v1/calls").Want(http.StatusOK).Body, "released")
	require.Equal(t, store.CallCancelled, w.key.Post("/v1/calls/"+call.ID+"/cancel", "").Call().Status)
	require.Nil(t, w.key.Await(call.ID).Released)
}

func TestUndeclaredToolsGoBeforePolicyAsDeletes(t *testing.T) {
	w := startLocal(t)
	name := "mcp__tracker__" + strings.Repeat("long.", 15)
	call := w.key.Call("main", "desk__"+name, `{"id":1}`)
	require.Equal(t, "supervised", call.Reason)
	w.admin.Approve(call.ApprovalID)
	require.JSONEq(t, `{"id":1}`, string(w.key.Await(call.ID).Released))
	event := w.admin.Journal("kind=decision")[0]
	require.Equal(t, []string{name, "delete"}, []string{event.Tool, event.Behaviour})

	for _, tool := range []string{"strict__other", "desk__WIPE", "desk__", "desk__two words", "desk__" + strings.Repeat("a", 129)} {
		require.Equal(t, gate.ReasonToolNotFound, w.key.Post("/v1/calls", fmt.Sprintf(`{"server":"main","tool":%q}`, tool)).Code(), tool)
	}
}

func TestAScriptCannotTakeARelease(t *testing.T) {
	w := startLocal(t)
	require.Contains(t, string(w.key.Call("main", "scripts__relay", `{}`).Result), gate.ReasonLocalTool)
}
