package gate_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/workflows"
)

// runningWorkflow waits for the gate's workflow to be running, and returns its run.
func (w *world) runningWorkflow(gateID string) (runID string) {
	w.t.Helper()
	w.eventually(func() bool {
		described, err := w.Temporal.DescribeWorkflowExecution(w.t.Context(), workflows.GateIDPrefix+gateID, "")
		info := described.GetWorkflowExecutionInfo()
		runID = info.GetExecution().GetRunId()
		return err == nil && info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	})
	return runID
}

// slowTool returns a tool that says when a call has arrived, and answers once released.
func slowTool() (tool mcptest.Tool, arrived <-chan struct{}, release func()) {
	arrivals, released := make(chan struct{}, 1), make(chan struct{})
	return mcptest.Tool{Handle: func(ctx context.Context, _ *mcptest.Call) string {
		arrivals <- struct{}{}
		select {
		case <-released:
		case <-ctx.Done():
		}
		return mcptest.Text("paid")
	}}, arrivals, func() { close(released) }
}

func TestDecisionBeforeTheWorkflowStartsTakesEffect(t *testing.T) {
	w := start(t, mcptest.Tool{}, withoutTemporal(t))
	require.Equal(t, store.CallSucceeded, w.key.Call("main", "bank__look", `{}`).Status)
	call := w.hold(`{}`)
	w.admin.Approve(call.ApprovalID)
	w.Stop()

	require.Equal(t, store.CallSucceeded, w.key.On(w.Replica(withTemporal)).Await(call.ID).Status)
	require.Len(t, w.upstream.Calls(), 2)
}

func TestForgedSignalAndForgedActivityRunNothing(t *testing.T) {
	w := start(t, mcptest.Tool{})
	call := w.hold(`{}`)
	workflowID := workflows.GateIDPrefix + call.ApprovalID
	w.runningWorkflow(call.ApprovalID)
	for _, payload := range []any{&holdpointv1.DecisionSignal{}, map[string]string{"decision": "approve"}} {
		require.NoError(t, w.Temporal.SignalWorkflow(t.Context(), workflowID, "", workflows.DecisionSignal, payload))
	}
	answer, err := w.Temporal.QueryWorkflow(t.Context(), workflowID, "", workflows.StateQuery)
	require.NoError(t, err)
	state := new(holdpointv1.GateState)
	require.NoError(t, answer.Get(&state))
	require.Equal(t, holdpointv1.GateStatus_GATE_STATUS_PENDING, state.GetStatus())

	state, err = w.Gate.Advance(t.Context(), call.ApprovalID)
	require.NoError(t, err)
	require.Equal(t, "pending", state.GetCallStatus())
	require.Empty(t, w.upstream.Calls())

	w.admin.Approve(call.ApprovalID)
	require.Equal(t, store.CallSucceeded, w.key.Await(call.ID).Status)
}

func TestStoppedWorkflowIsStartedAgainFromItsRow(t *testing.T) {
	w := start(t, mcptest.Tool{})
	terminated, cancelled := w.hold(`{"n":1}`), w.hold(`{"n":2}`)
	first := map[*gate.Call]string{terminated: w.runningWorkflow(terminated.ApprovalID), cancelled: w.runningWorkflow(cancelled.ApprovalID)}
	require.NoError(t, w.Temporal.TerminateWorkflow(t.Context(), workflows.GateIDPrefix+terminated.ApprovalID, "", "test"))
	require.NoError(t, w.Temporal.CancelWorkflow(t.Context(), workflows.GateIDPrefix+cancelled.ApprovalID, ""))
	for call, run := range first {
		w.eventually(func() bool { return w.runningWorkflow(call.ApprovalID) != run })
		w.admin.Approve(call.ApprovalID)
		require.Equal(t, store.CallSucceeded, w.key.Await(call.ID).Status)
	}
}

func TestManyWorkersSendAnApprovedCallOnce(t *testing.T) {
	w := start(t, mcptest.Tool{}, withoutTemporal(t))
	call := w.hold(`{}`)
	w.admin.Approve(call.ApprovalID)
	states := make(chan string)
	for range 8 {
		go func() {
			state, _ := w.Gate.Advance(t.Context(), call.ApprovalID)
			states <- state.GetCallStatus()
		}()
	}
	for range 8 {
		require.Equal(t, "succeeded", <-states)
	}
	require.Len(t, w.upstream.Calls(), 1)
}

func TestDroppedReplyIsUnknownAndNotSentAgain(t *testing.T) {
	w := start(t, mcptest.Tool{Handle: mcptest.Drop})
	w.key.Call("main", "bank__look", `{}`) // leaves a connection to reuse
	call := w.hold(`{}`)
	w.admin.Approve(call.ApprovalID)
	require.Equal(t, store.CallUnknown, w.key.Await(call.ID).Status)
	require.Len(t, w.upstream.Calls(), 2)

	trusted := w.Key(member, "trusted")
	trusted.Call("main", "bank__look", `{}`)
	allowed := trusted.Post("/v1/calls", `{"server":"main","tool":"bank__note"}`).Want(http.StatusOK).Call()
	require.Equal(t, store.CallUnknown, allowed.Status)
	require.Len(t, w.upstream.Calls(), 4)
	require.Len(t, w.admin.Journal("outcome=unknown"), 2)
}

func TestLateResultReplacesWhatWasPresumed(t *testing.T) {
	for name, settled := range map[string]bool{"unknown": false, "an admin's finding": true} {
		t.Run(name, func(t *testing.T) {
			tool, arrived, release := slowTool()
			w := start(t, tool, func(o *service.Options) { o.Timing.Lease = time.Hour })
			call := w.hold(`{}`)
			w.admin.Approve(call.ApprovalID)
			<-arrived
			w.sql(`UPDATE calls SET due_at = now()`)
			require.Equal(t, gate.ReasonLeaseExpired, w.key.Await(call.ID).Reason)
			if settled {
				w.admin.Post("/v1/unknown-calls/"+call.ID+"/finding", `{"status":"not_run"}`).Want(http.StatusNoContent)
			}

			release()
			w.eventually(func() bool { return w.key.Await(call.ID).Status == store.CallSucceeded })
			require.Len(t, w.upstream.Calls(), 1)
		})
	}
}

func TestLeaseIsRenewedWhileTheToolWorks(t *testing.T) {
	tool, arrived, release := slowTool()
	w := start(t, tool)
	call := w.hold(`{}`)
	w.admin.Approve(call.ApprovalID)
	<-arrived
	first := w.sql(`SELECT due_at::text FROM calls`)
	w.eventually(func() bool { return w.sql(`SELECT due_at::text FROM calls`)[0] != first[0] })
	require.Equal(t, store.CallRunning, w.key.Get("/v1/calls/"+call.ID).Call().Status)
	release()
	require.Equal(t, store.CallSucceeded, w.key.Await(call.ID).Status)
}

func TestStopWaitsForARunningCall(t *testing.T) {
	tool, arrived, release := slowTool()
	w := start(t, tool)
	call := w.hold(`{}`)
	w.admin.Approve(call.ApprovalID)
	<-arrived
	go func() {
		<-w.Stopping
		release()
	}()
	w.Stop()
	require.Equal(t, []string{"succeeded"}, w.sql(`SELECT status FROM calls`))
}

func TestApprovalThatIsNotClaimedInTimeDoesNotRun(t *testing.T) {
	w := start(t, mcptest.Tool{}, withoutTemporal(t))
	call := w.hold(`{}`)
	w.admin.Approve(call.ApprovalID)
	require.Equal(t, []string{"60"}, w.sql(`SELECT round(extract(epoch FROM due_at - now()) / 60)::text FROM calls`))
	w.sql(`UPDATE calls SET due_at = now()`)
	_, err := w.Gate.Advance(t.Context(), call.ApprovalID)
	require.NoError(t, err)
	done := w.key.Await(call.ID)
	require.Equal(t, []string{"not_run", gate.ReasonUnclaimed}, []string{string(done.Status), done.Reason})
	require.Empty(t, w.upstream.Calls())
}

func TestRetentionDeletesOnlyWhatIsPastIt(t *testing.T) {
	w := start(t, mcptest.Tool{})
	old, recent, waiting := w.hold(`{"n":1}`), w.hold(`{"n":2}`), w.hold(`{"n":3}`)
	for _, call := range []*gate.Call{old, recent} {
		w.admin.Decide(call.ApprovalID, `{"decision":"deny"}`).Want(http.StatusOK)
	}
	w.sql(`UPDATE calls SET ended_at = now() - interval '31 days' WHERE id = $1`, old.ID)
	require.NoError(t, w.Gate.Trim(t.Context()))
	require.ElementsMatch(t, []string{recent.ApprovalID, waiting.ApprovalID}, w.sql(`SELECT id FROM gates`))
	require.Len(t, w.admin.Journal("call_id="+old.ID), 2)

	w.Apply(`workspace: {journal_retention: 1h}`)
	require.NoError(t, w.Gate.Trim(t.Context()))
	require.Len(t, w.admin.Journal("call_id="+old.ID), 2)
}

func TestARingThatOutrunsItsCommit(t *testing.T) {
	// slowCommits makes the commit of each vote take a second, and then do what follows.
	slowCommits := func(w *world, then string) {
		w.sql(`CREATE OR REPLACE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(1); ` + then + `; END $$`)
	}
	w := start(t, mcptest.Tool{})
	call := w.hold(`{}`)
	w.runningWorkflow(call.ApprovalID)
	slowCommits(w, `RAISE 'refused'`)
	w.sql(`CREATE CONSTRAINT TRIGGER dawdle AFTER INSERT ON votes INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION dawdle()`)

	require.NotEqual(t, http.StatusOK, w.admin.Decide(call.ApprovalID, `{"decision":"approve"}`).Status)
	require.Equal(t, []string{"pending"}, w.sql(`SELECT status FROM calls`), "a ring whose answer is rolled back approves nothing")

	slowCommits(w, `RETURN NULL`)
	w.admin.Approve(call.ApprovalID)
	require.Equal(t, store.CallSucceeded, w.key.Await(call.ID).Status, "nor is the ring used up before the answer shows")
	require.Len(t, w.upstream.Calls(), 1)
}
