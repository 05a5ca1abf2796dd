package workflows_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/workflows"
)

func TestForgedAndGarbageRingsLeaveTheGateWaiting(t *testing.T) {
	w := start(t, "")
	call := w.hold("bank__pay")
	id := workflows.GateIDPrefix + call.ApprovalID
	w.historyWith(id, enums.EVENT_TYPE_TIMER_STARTED, 1)

	garbage := func(encoding string) converter.RawValue {
		return converter.NewRawValue(&common.Payload{Metadata: map[string][]byte{"encoding": []byte(encoding)}, Data: []byte("\xff{")})
	}
	payloads := []any{
		&holdpointv1.GateState{Status: holdpointv1.GateStatus_GATE_STATUS_APPROVED, DecidedBy: admin, CallStatus: "approved"},
		map[string]string{"decision": "approve"},
		garbage("json/protobuf"), garbage("unheard/of"), nil,
	}
	for _, payload := range payloads {
		for _, name := range []string{workflows.DecisionSignal, "approve"} {
			require.NoError(t, w.Temporal.SignalWorkflow(t.Context(), id, "", name, payload))
		}
	}
	for _, payload := range payloads {
		update, err := w.Temporal.UpdateWorkflow(t.Context(), client.UpdateWorkflowOptions{
			WorkflowID: id, UpdateName: workflows.DecisionUpdate, Args: []any{payload}, WaitForStage: client.WorkflowUpdateStageCompleted,
		})
		require.NoError(t, err)
		require.NoError(t, update.Get(t.Context(), nil))
	}
	history := w.historyWith(id, enums.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED, 2*len(payloads))
	require.Zero(t, count(history, enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED))

	answer, err := w.Temporal.QueryWorkflow(t.Context(), id, "", workflows.StateQuery)
	require.NoError(t, err)
	var state *holdpointv1.GateState
	require.NoError(t, answer.Get(&state))
	require.Equal(t, holdpointv1.GateStatus_GATE_STATUS_PENDING, state.GetStatus())
	require.Equal(t, store.GatePending, w.admin.Gate(call.ApprovalID).Status)
	require.Empty(t, w.upstream.Calls())

	w.admin.Approve(call.ApprovalID)
	require.Equal(t, store.CallSucceeded, w.key.Await(call.ID).Status)
}

func TestAGateWithNobodyToTellCostsOnlyTheActivityThatRunsItsCall(t *testing.T) {
	w := start(t, "approvers: [admin@example.com]") // There is no mail server.
	call := w.hold("bank__pay")
	id := workflows.GateIDPrefix + call.ApprovalID
	w.historyWith(id, enums.EVENT_TYPE_TIMER_STARTED, 1)
	w.admin.Approve(call.ApprovalID)
	require.Equal(t, 1, count(w.historyWith(id, enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED, 1), enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED))
}
