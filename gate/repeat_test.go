package gate_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
)

func TestRepeatsOfAHeldCallShareOneGateUntilItsEndIsDelivered(t *testing.T) {
	w := start(t, mcptest.Tool{})
	calls := make([]*gate.Call, 10)
	var all sync.WaitGroup
	for i := range calls {
		all.Go(func() { calls[i] = w.hold([]string{`{"a":1,"b":2}`, `{ "b":2, "a":1 }`}[i%2]) })
	}
	all.Wait()
	firsts := 0
	for _, call := range calls {
		require.Equal(t, calls[0].ApprovalID, call.ApprovalID)
		if !call.Repeat {
			firsts++
		}
	}
	require.Equal(t, 1, firsts)
	require.Len(t, w.admin.Journal("kind=decision"), 1)

	w.admin.Approve(calls[0].ApprovalID)
	w.eventually(func() bool { return w.admin.Gate(calls[0].ApprovalID).CallStatus == store.CallSucceeded })
	delivered := w.key.Call("main", "bank__pay", `{"a":1,"b":2}`)
	require.True(t, delivered.Repeat)
	require.NotEmpty(t, delivered.Result)
	require.NotEqual(t, calls[0].ID, w.hold(`{"a":1,"b":2}`).ID)
	require.Len(t, w.upstream.Calls(), 1)
}

func TestUnreadEndStopsAnsweringRepeatsAfterFifteenMinutes(t *testing.T) {
	w := start(t, mcptest.Tool{})
	call := w.hold(`{}`)
	w.admin.Decide(call.ApprovalID, `{"decision":"deny"}`).Want(http.StatusOK)
	w.sql(`UPDATE calls SET ended_at = now() - interval '16 minutes'`)
	require.NotEqual(t, call.ID, w.hold(`{}`).ID)
}

func TestRepeatIsMatchedEvenWhenPolicyNowAllowsIt(t *testing.T) {
	w := start(t, mcptest.Tool{})
	call := w.key.CallIn("thread", "main", "bank__note", `{}`)
	w.admin.Decide(call.ApprovalID, `{"decision":"approve","scope":"thread"}`).Want(http.StatusOK)
	require.Equal(t, call.ID, w.key.CallIn("thread", "main", "bank__note", `{}`).ID)
	w.key.Await(call.ID)
	require.Len(t, w.upstream.Calls(), 1)
	require.Equal(t, "thread_window", w.key.CallIn("thread", "main", "bank__note", `{}`).Reason)
}

func TestRepeatOfAHeldCallIsNotCountedAgainstALimit(t *testing.T) {
	const server = `servers: [{name: rated, sources: [bank], rules: [{name: rate, actions: [{limit: {calls: 2, per: 1h}}%s]}]}]`
	w := start(t, mcptest.Tool{})
	w.Apply(fmt.Sprintf(server, ", {hold: {}}"))
	trusted := w.Key(member, "trusted")
	held := trusted.Call("rated", "bank__note", `{}`)
	require.Equal(t, held.ID, trusted.Call("rated", "bank__note", `{}`).ID)

	w.Apply(fmt.Sprintf(server, ""))
	require.Equal(t, held.ID, trusted.Call("rated", "bank__note", `{}`).ID, "though the call would now be allowed")
	require.Empty(t, w.upstream.Calls())
	require.Equal(t, []string{"1"}, w.sql(`SELECT count(*)::text FROM rate_hits`))
}

func TestRepeatsThatArriveTogetherAreCountedOnce(t *testing.T) {
	const limit = `{limit: {calls: 2, per: 1h}}`
	for name, c := range map[string]struct {
		actions, key string
		calls        int
	}{
		"held":                 {limit + ", {hold: {}}", "", 1},
		"held, under a key":    {limit + ", {hold: {}}", "once", 1},
		"allowed, under a key": {limit, "once", 1},
		"allowed, so distinct": {limit, "", 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, mcptest.Tool{})
			w.Apply(`servers: [{name: rated, sources: [bank], rules: [{name: rate, actions: [` + c.actions + `]}]}]`)
			trusted := w.Key(member, "trusted")
			calls := make([]*gate.Call, 30)
			var group sync.WaitGroup
			for i := range calls {
				group.Go(func() { calls[i] = trusted.With("Idempotency-Key", c.key).Call("rated", "bank__note", `{}`) })
			}
			group.Wait()
			admitted := map[string]int{}
			for _, call := range calls {
				if call.Reason != "limit_exceeded" {
					admitted[call.ID]++
				}
			}
			require.Len(t, admitted, c.calls)
			require.Equal(t, []string{fmt.Sprint(c.calls)}, w.sql(`SELECT count(*)::text FROM rate_hits`))
			if c.calls == 1 {
				require.Equal(t, len(calls), admitted[calls[0].ID], "no repeat is refused")
			}
		})
	}
}

func TestTheSameArgumentsCountAgainOnceTheirCallHasEnded(t *testing.T) {
	w := start(t, mcptest.Tool{})
	w.Apply(`servers: [{name: rated, sources: [bank], rules: [{name: rate, actions: [{limit: {calls: 2, per: 1h}}]}]}]`)
	for range 2 {
		call := w.key.Call("rated", "bank__note", `{}`)
		w.admin.Approve(call.ApprovalID)
		require.Equal(t, store.CallSucceeded, w.key.Await(call.ID).Status)
	}
	require.Equal(t, "limit_exceeded", w.key.Call("rated", "bank__note", `{}`).Reason)
}

func TestIdempotencyKeyNamesOneCall(t *testing.T) {
	w := start(t, mcptest.Tool{})
	const body = `{"server":"main","tool":"bank__pay","arguments":{"amount":5}}`
	agent := w.key.With("Idempotency-Key", "order-1")
	call := agent.Post("/v1/calls", body).Want(http.StatusAccepted).Call()
	w.admin.Approve(call.ApprovalID)
	done := w.key.Await(call.ID)

	again := agent.Post("/v1/calls", body).Want(http.StatusOK).Call()
	require.Equal(t, call.ID, again.ID)
	require.Equal(t, done.Result, again.Result)
	require.Empty(t, w.admin.Pending())
	require.Len(t, w.upstream.Calls(), 1)

	other := `{"server":"main","tool":"bank__pay","arguments":{"amount":6}}`
	require.Equal(t, "idempotency_key_reused", agent.Post("/v1/calls", other).Want(http.StatusUnprocessableEntity).Code())
	require.NotEqual(t, call.ID, w.Key(member, "helper").With("Idempotency-Key", "order-1").Post("/v1/calls", other).Call().ID)
}

func TestAllowedCallWithOneIdempotencyKeyIsSentOnce(t *testing.T) {
	w := start(t, mcptest.Tool{})
	agent := w.Key(member, "trusted").With("Idempotency-Key", "note-1")
	var all sync.WaitGroup
	for range 10 {
		all.Go(func() {
			call := agent.Post("/v1/calls?wait=1m", `{"server":"main","tool":"bank__note","arguments":{"n":1}}`).Want(http.StatusOK).Call()
			require.NotEmpty(t, call.Result)
		})
	}
	all.Wait()
	require.Len(t, w.upstream.Calls(), 1)
}

func TestFloodOfHoldsIsCapped(t *testing.T) {
	w := start(t, mcptest.Tool{})
	for range 3 {
		call := w.hold(`{"again":true}`)
		w.admin.Decide(call.ApprovalID, `{"decision":"deny"}`).Want(http.StatusOK)
		w.key.Await(call.ID)
	}
	require.Equal(t, gate.ReasonTooManyHolds, w.key.Call("main", "bank__pay", `{"again":true}`).Reason)

	w.Apply(`workspace: {max_pending_per_key: 2}`)
	w.hold(`{"n":1}`)
	w.hold(`{"n":2}`)
	require.Equal(t, gate.ReasonTooManyHolds, w.key.Call("main", "bank__pay", `{"n":3}`).Reason)
	require.True(t, w.hold(`{"n":2}`).Repeat)
}
