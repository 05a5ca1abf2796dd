package gate_test

import (
	"encoding/hex"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
)

func TestApprovedCallRunsOnceWithItsDigits(t *testing.T) {
	w := start(t, mcptest.Tool{})
	const arguments = `{"id":9007199254740993,"price":10.10}`
	call := w.Key(member, "helper").Post("/v1/calls", `{"server":"main","tool":"bank__look"}`).Want(http.StatusOK).Call()
	require.Equal(t, store.CallSucceeded, call.Status)

	call = w.key.Post("/v1/calls", `{"server":"main","tool":"bank__pay","arguments":`+arguments+`}`).Want(http.StatusAccepted).Call()
	require.Equal(t, w.URL+"/approvals/"+call.ApprovalID, call.ApprovalURL)
	require.Equal(t, arguments, string(w.admin.Gate(call.ApprovalID).Preview))
	require.Len(t, w.upstream.Calls(), 1)

	w.admin.Decide(call.ApprovalID, `{"decision":"approve","note":"fine"}`).Want(http.StatusOK)
	done := w.key.Await(call.ID)
	require.Equal(t, store.CallSucceeded, done.Status)
	require.Equal(t, "fine", done.Note)
	require.Contains(t, string(done.Result), "9007199254740993")
	require.Contains(t, string(done.Result), "10.10")
	require.Len(t, w.upstream.Calls(), 2)
	require.Equal(t, arguments, w.upstream.Calls()[1].Arguments)

	var story []string
	for _, event := range w.admin.Journal("call_id=" + call.ID) {
		story = append([]string{event.Kind + " " + event.Outcome + " " + event.GetResolution().GetDecidedBy()}, story...)
	}
	require.Equal(t, []string{"decision hold ", "resolution approved " + admin, "decision allow ", "outcome succeeded "}, story)
}

func TestDenialReachesTheAgentWithItsNote(t *testing.T) {
	w := start(t, mcptest.Tool{})
	call := w.hold(`{"amount":1}`)
	w.admin.Decide(call.ApprovalID, `{"decision":"deny","note":"too much"}`).Want(http.StatusOK)
	done := w.key.Get("/v1/approvals/" + call.ApprovalID).Want(http.StatusOK).Call()
	require.Equal(t, []string{"denied", "rejected", "too much"}, []string{string(done.Status), done.Reason, done.Note})
	require.Empty(t, w.upstream.Calls())
}

func TestOfRacingAnswersOneWins(t *testing.T) {
	w := start(t, mcptest.Tool{})
	ran := 0
	for _, denials := range []int{0, 10} {
		call := w.hold(`{"amount":1}`)
		statuses := make([]int, 20)
		var racers sync.WaitGroup
		for i := range statuses {
			decision := `{"decision":"approve"}`
			if i%2 == 0 && i/2 < denials {
				decision = `{"decision":"deny"}`
			}
			racers.Go(func() { statuses[i] = w.admin.Decide(call.ApprovalID, decision).Status })
		}
		racers.Wait()
		counts := map[int]int{}
		for _, status := range statuses {
			counts[status]++
		}
		require.Equal(t, map[int]int{http.StatusOK: 1, http.StatusConflict: 19}, counts)
		if w.key.Await(call.ID).Status == store.CallSucceeded {
			ran++
		}
		require.Len(t, w.upstream.Calls(), ran)
	}
	require.Positive(t, ran)
}

func TestApprovalPastTheDeadlineIsRefusedAndTheCallLapses(t *testing.T) {
	w := start(t, mcptest.Tool{})
	call := w.hold(`{}`)
	w.sql(`UPDATE gates SET expires_at = now()`)
	require.Equal(t, "gate_ended", w.admin.Decide(call.ApprovalID, `{"decision":"approve"}`).Want(http.StatusConflict).Code())

	done := w.key.Await(call.ID)
	require.Equal(t, store.CallExpired, done.Status)
	require.NotContains(t, done.Message, "refused")
	events := w.admin.Journal("kind=resolution")
	require.Len(t, events, 1)
	require.Equal(t, []string{"denied", "expired"}, []string{events[0].Outcome, events[0].Reason})
	require.Empty(t, w.upstream.Calls())
}

func TestEachKindOfGateHasItsOwnDeadline(t *testing.T) {
	w := start(t, mcptest.Tool{})
	w.Apply(`
agents: [{name: patient, approval_expires: 2h}]
servers:
  - {name: asks, sources: [bank], rules: [{name: ask, match: {tool: note}, actions: [{require: [why], ask: true}]}]}`)
	for lasts, call := range map[time.Duration]*gate.Call{
		24 * time.Hour:   w.hold(`{}`),
		10 * time.Minute: w.key.Call("main", "bank__note", `{}`),
		15 * time.Minute: w.key.Call("asks", "bank__note", `{}`),
		2 * time.Hour:    w.Key(member, "patient").Call("main", "bank__note", `{}`),
	} {
		view := w.admin.Gate(call.ApprovalID)
		require.Equal(t, lasts, view.ExpiresAt.Sub(view.CreatedAt))
	}
}

func TestTwoCallsInOneThreadAreDecidedApart(t *testing.T) {
	w := start(t, mcptest.Tool{})
	calls := make([]*gate.Call, 2)
	var both sync.WaitGroup
	for i, arguments := range []string{`{"to":"a"}`, `{"to":"b"}`} {
		both.Go(func() { calls[i] = w.key.CallIn("thread", "main", "bank__pay", arguments) })
	}
	both.Wait()
	require.NotEqual(t, calls[0].ApprovalID, calls[1].ApprovalID)
	w.admin.Approve(calls[0].ApprovalID)
	require.Equal(t, store.CallSucceeded, w.key.Await(calls[0].ID).Status)
	require.Equal(t, store.CallPending, w.key.Get("/v1/calls/"+calls[1].ID+"?wait=50ms").Call().Status)
}

func TestWaitThatEndsFirstLeavesTheCallPending(t *testing.T) {
	w := start(t, mcptest.Tool{})
	call := w.key.Post("/v1/calls?wait=50ms", `{"server":"main","tool":"bank__pay"}`).Want(http.StatusAccepted).Call()
	require.Equal(t, store.CallPending, call.Status)
	require.Len(t, w.admin.Pending(), 1)
}

func TestWaiterOnAnotherReplicaIsWoken(t *testing.T) {
	w := start(t, mcptest.Tool{})
	call := w.hold(`{}`)
	other := w.key.On(w.Replica(withoutTemporal(t)))
	done := make(chan *gate.Call)
	go func() { done <- other.Await(call.ID) }()
	w.admin.Approve(call.ApprovalID)
	require.Equal(t, store.CallSucceeded, (<-done).Status)
}

func TestWithdrawnCallCannotBeApproved(t *testing.T) {
	w := start(t, mcptest.Tool{})
	call := w.hold(`{}`)
	require.Equal(t, store.CallCancelled, w.key.Post("/v1/calls/"+call.ID+"/cancel", "").Want(http.StatusOK).Call().Status)
	w.admin.Decide(call.ApprovalID, `{"decision":"approve"}`).Want(http.StatusConflict)

	ran := w.hold(`{}`)
	w.admin.Approve(ran.ApprovalID)
	w.key.Await(ran.ID)
	w.key.Post("/v1/calls/"+ran.ID+"/cancel", "").Want(http.StatusConflict)
}

func TestKeyNeitherDecidesNorReadsAnothersCall(t *testing.T) {
	w := start(t, mcptest.Tool{})
	call := w.hold(`{}`)
	w.key.Get("/v1/gates/pending").Want(http.StatusForbidden)
	w.key.Get("/v1/gates/" + call.ApprovalID).Want(http.StatusForbidden)
	w.key.Decide(call.ApprovalID, `{"decision":"approve"}`).Want(http.StatusForbidden)
	w.DataDir().Decide(call.ApprovalID, `{"decision":"approve"}`).Want(http.StatusForbidden)

	other := w.Key(member, "helper")
	other.Get("/v1/calls/" + call.ID).Want(http.StatusNotFound)
	other.Get("/v1/approvals/" + call.ApprovalID).Want(http.StatusNotFound)
	other.Post("/v1/calls/"+call.ID+"/cancel", "").Want(http.StatusNotFound)
	require.JSONEq(t, `{"items":[],"next":null}`, other.Get("/v1/calls").Body)
	require.Equal(t, store.GatePending, w.admin.Gate(call.ApprovalID).Status)
}

func TestValuesAreEncryptedAtRestAndTheResultIsTheCallersAlone(t *testing.T) {
	w := start(t, mcptest.Tool{})
	w.Apply(`workspace: {keep_arguments: true}`)
	const marker = "plantedmarker"
	call := w.hold(`{"password":"` + marker + `"}`)
	w.admin.Approve(call.ApprovalID)
	require.Contains(t, string(w.key.Await(call.ID).Result), marker)

	for _, table := range w.sql(`SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()`) {
		rows := strings.Join(w.sql(`SELECT t::text FROM `+table+` t`), "\n")
		for _, value := range []string{marker, w.upstream.URL, w.key.Secret} {
			require.NotContains(t, rows, value, table)
			require.NotContains(t, rows, hex.EncodeToString([]byte(value)), table)
		}
	}
	for _, path := range []string{"/v1/gates/" + call.ApprovalID, "/v1/gates/" + call.ApprovalID + "/preview", "/v1/journal", "/v1/journal.csv"} {
		require.NotContains(t, w.admin.Get(path).Want(http.StatusOK).Body, marker)
	}
}
