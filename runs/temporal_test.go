package runs_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"google.golang.org/protobuf/proto"

	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/runs"
	"github.com/holdpoint/holdpoint/service/servicetest"
	"github.com/holdpoint/holdpoint/workflows"
)

func (w *world) history(workflowID string) *history.History {
	w.tb.Helper()
	whole := new(history.History)
	for events := w.Temporal.GetWorkflowHistory(w.tb.Context(), workflowID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(w.tb, err)
		whole.Events = append(whole.Events, event)
	}
	return whole
}

// finished returns the history of a workflow once it has completed.
func (w *world) finished(workflowID string) *history.History {
	w.tb.Helper()
	require.NoError(w.tb, w.Temporal.GetWorkflow(w.tb.Context(), workflowID, "").Get(w.tb.Context(), nil))
	return w.history(workflowID)
}

const payEach = `nodes: [{id: each, for_each: {items: "=input.items", concurrency: 8, nodes: [{id: pay, tool: shop__pay, arguments: {n: "=item"}}]}}]`

func items(count int) string {
	all := make([]string, count)
	for i := range all {
		all[i] = fmt.Sprintf(`"private %d"`, i)
	}
	return `{"items":[` + strings.Join(all, ",") + `]}`
}

func TestAThousandItemsLeaveASmallHistoryWithoutValues(t *testing.T) {
	t.Parallel()
	w := start(t, payEach)
	id := w.begin(items(1000))
	require.Equal(t, 1000, w.ends(w.support, id, store.RunSucceeded).Nodes[1].Ended)
	sent := w.sent()
	require.Len(t, sent, 1000)
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(sent))), 1000)

	h := w.finished(workflows.RunIDPrefix + id)
	data, err := proto.Marshal(h)
	require.NoError(t, err)
	t.Logf("%d events, %d bytes", len(h.GetEvents()), len(data))
	require.Less(t, len(h.GetEvents()), 1000)
	require.NotContains(t, string(data), "private")
}

func TestAWaitingRunSleepsAndBelievesOnlyItsRows(t *testing.T) {
	t.Parallel()
	w := start(t, `nodes: [{id: rest, wait: 2s}, {id: review, approval: {title: Review, approvers: ["group:finance"]}}, {id: pay, tool: shop__pay}]`)
	id := w.begin(`{}`)
	workflowID := workflows.RunIDPrefix + id
	review := w.waiting(id, 1)["Review"]
	require.NoError(t, w.Temporal.SignalWorkflow(t.Context(), workflowID, "", workflows.RingSignal, nil))
	until(t, "the workflow to sleep", func() bool {
		now, err := w.Temporal.DescribeWorkflowExecution(t.Context(), workflowID, "")
		return err == nil && len(now.GetPendingActivities()) == 0 && now.GetPendingWorkflowTask() == nil
	})
	require.Empty(t, w.sent())

	require.NoError(t, w.Temporal.TerminateWorkflow(t.Context(), workflowID, "", "by an operator"))
	w.Stop()
	w.Holdpoint = w.Replica()
	w.finance.On(w.Holdpoint).Approve(review.ID)
	w.ends(w.support.On(w.Holdpoint), id, store.RunSucceeded)
	require.Len(t, w.sent(), 1)
}

func TestARunThatIsRungWhileItsTimerRunsStillEnds(t *testing.T) {
	t.Parallel()
	w := start(t, `nodes: [{id: both, parallel: [{nodes: [{id: rest, wait: 5s}]}, {nodes: [{id: review, approval: {title: Review, approvers: ["group:finance"]}}]}]}]`)
	id := w.begin(`{}`)
	w.finance.Approve(w.waiting(id, 1)["Review"].ID)
	run := w.ends(w.support, id, store.RunSucceeded)
	require.GreaterOrEqual(t, run.EndedAt.Sub(run.CreatedAt), 5*time.Second)
}

func TestAScheduleRunsAsTheOwnerUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	w := start(t, payInput+`, owner: support@example.com, schedule: {every: 2s, input: {n: 1}}`)
	schedule := w.Temporal.ScheduleClient().GetHandle(t.Context(),
		w.Options.TaskQueue+"/workflow/"+runs.ScheduleName(w.Policy.Workspace(w.Workspace).Workflow("w")))
	var listed []runs.Summary
	until(t, "two runs", func() bool {
		listed = servicetest.Decode[rest.List[runs.Summary]](w.support.Get("/v1/runs?status=succeeded")).Items
		return len(listed) >= 2
	})
	require.Equal(t, []string{"schedule", "support@example.com", `{"n":1}`}, []string{string(listed[0].StartedBy), listed[0].Requester, w.sent()[0]})

	w.define(payInput + `, schedule: null`)
	until(t, "the schedule's removal", func() bool {
		_, err := schedule.Describe(t.Context())
		return err != nil
	})
}

func TestARestoreEndsOpenRunsAndRetentionDeletesThem(t *testing.T) {
	t.Parallel()
	w := start(t, twoReviews)
	id := w.begin(`{}`)
	w.waiting(id, 2)
	service := runs.New(runs.Options{Store: w.Store, Policy: w.Policy})
	require.NoError(t, w.Store.TrimRuns(t.Context(), w.Workspace, time.Now().Add(time.Hour)))
	require.NoError(t, service.AbandonOpen(t.Context()))
	w.RunRetention()
	require.Equal(t, runs.ReasonRestored, w.ends(w.support, id, store.RunFailed).Reason)
	until(t, "the gates' withdrawal", func() bool { return len(w.finance.Pending()) == 0 })

	db, err := pgx.Connect(t.Context(), w.Options.DatabaseURL)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close(t.Context())) }()
	_, err = db.Exec(t.Context(), `UPDATE runs SET ended_at = now() - interval '31 days'`)
	require.NoError(t, err)
	w.RunRetention()
	require.Equal(t, "run_not_found", w.support.Get("/v1/runs/"+id).Code())
}
