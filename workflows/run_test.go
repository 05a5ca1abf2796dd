package workflows_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"

	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/runs"
	"github.com/holdpoint/holdpoint/service/servicetest"
	"github.com/holdpoint/holdpoint/workflows"
)

func TestALongRunGoesOnInANewHistoryAndRepeatsNothing(t *testing.T) {
	w := start(t, "")
	workflowID := w.begin(`{id: before, tool: bank__note}, {id: review, approval: {}}, {id: after, tool: bank__note}`)
	require.Eventually(t, func() bool { return len(w.admin.Pending()) == 1 }, 90*time.Second, 50*time.Millisecond)
	first := w.Temporal.GetWorkflow(t.Context(), workflowID, "").GetRunID()

	// Each ring adds to the history.
	for current := first; current == first; current = w.Temporal.GetWorkflow(t.Context(), workflowID, "").GetRunID() {
		for range 50 {
			require.NoError(t, w.Temporal.SignalWorkflow(t.Context(), workflowID, "", workflows.RingSignal, nil))
		}
	}
	ended, err := w.Temporal.DescribeWorkflowExecution(t.Context(), workflowID, first)
	require.NoError(t, err)
	require.Equal(t, enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW, ended.GetWorkflowExecutionInfo().GetStatus())

	w.admin.Approve(w.admin.Pending()[0].ID)
	path := "/v1/runs/" + workflowID[len(workflows.RunIDPrefix):] + "?wait=4m"
	require.Equal(t, store.RunSucceeded, servicetest.Decode[runs.Run](w.admin.Get(path).Want(http.StatusOK)).Status)
	require.Len(t, w.upstream.Calls(), 2)
}
