package turns_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	sdk "go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/proto"

	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/turns"
	"github.com/holdpoint/holdpoint/turns/modeltest"
	"github.com/holdpoint/holdpoint/workflows"
)

var saveHistories = flag.String("save-histories", "", "save the turn's histories in testdata, under names with this prefix")

func (w *world) latestTurn() *store.Turn {
	rows, err := w.Store.Turns(w.tb.Context(), store.TurnFilter{KeyID: w.key.ID}, 1)
	require.NoError(w.tb, err)
	return rows[0]
}

// history waits until the turn's workflow has nothing in hand, and returns its history.
func (w *world) history(status enums.WorkflowExecutionStatus) *history.History {
	ctx, workflowID := w.tb.Context(), workflows.TurnIDPrefix+w.latestTurn().ID
	w.until(func() bool {
		state, err := w.Temporal.DescribeWorkflowExecution(ctx, workflowID, "")
		return err == nil && state.GetWorkflowExecutionInfo().GetStatus() == status && len(state.GetPendingActivities()) == 0 && state.GetPendingWorkflowTask() == nil
	})
	all := new(history.History)
	for events := w.Temporal.GetWorkflowHistory(ctx, workflowID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(w.tb, err)
		all.Events = append(all.Events, event)
	}
	return all
}

func TestAPausedTurnRestsAndWhatWasSaidStaysEncrypted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Script(modeltest.Reply{Status: 429})
	q := w.say("t", `call shop__refund {"amount":1,"for":"marmalade"}`).questions[0]
	waiting := w.history(enums.WORKFLOW_EXECUTION_STATUS_RUNNING)
	require.Nil(t, w.latestTurn().RingAt, "nothing polls a paused turn")
	require.Contains(t, w.resume(w.approving, "t", resolved(q, yes)).text, "marmalade")

	for name, events := range map[string]*history.History{"waiting": waiting, "completed": w.history(enums.WORKFLOW_EXECUTION_STATUS_COMPLETED)} {
		raw, err := proto.Marshal(events)
		require.NoError(t, err)
		require.Contains(t, string(raw), w.latestTurn().ID)
		require.NotContains(t, string(raw), "marmalade")
		if *saveHistories != "" {
			text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(events)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join("testdata", *saveHistories+"-"+name+".json"), text, 0o600))
		}
	}

	db, err := pgx.Connect(t.Context(), w.Options.DatabaseURL)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close(t.Context())) }()
	count := func(query string) (n int) {
		require.NoError(t, db.QueryRow(t.Context(), query).Scan(&n))
		return n
	}
	require.Equal(t, 4, count(`SELECT count(*) FROM turn_entries WHERE position('marmalade' IN body) = 0`))
	require.Zero(t, count(`SELECT count(*) FROM turns t WHERE t::text LIKE '%marmalade%'`))

	w.RunRetention()
	require.Equal(t, 1, count(`WITH aged AS (UPDATE turns SET ended_at = now() - interval '31 days' RETURNING id) SELECT count(*) FROM aged`))
	w.RunRetention()
	require.Zero(t, count(`SELECT count(*) FROM turn_entries`))
}

// Paused turns outlive deploys. When the workflow changes, guard the change and save histories beside the old ones.
func TestSavedHistoriesReplay(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		replayer := sdk.NewWorkflowReplayer()
		replayer.RegisterWorkflow(workflows.Turn)
		require.NoError(t, replayer.ReplayWorkflowHistoryFromJSONFile(nil, file), file)
	}
}

func TestATerminatedWorkflowStartsAgainAndASignalApprovesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	q := w.say("t", "call shop__look {}\ncall shop__refund {\"amount\":1}").questions[0]
	workflowID := workflows.TurnIDPrefix + w.latestTurn().ID
	require.NoError(t, w.Temporal.SignalWorkflow(t.Context(), workflowID, "", workflows.TurnSignal, nil))
	w.history(enums.WORKFLOW_EXECUTION_STATUS_RUNNING)
	require.Len(t, w.sent(), 1)

	require.NoError(t, w.Temporal.TerminateWorkflow(t.Context(), workflowID, "", "by an operator"))
	require.Equal(t, `Heard: {} | {"amount":1}`, w.resume(w.approving, "t", resolved(q, yes)).text)
	require.Len(t, w.sent(), 2)
}

func TestARevokedKeyOrARestoreEndsAnOpenTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	q := w.say("t", `call shop__refund {"amount":1}`).questions[0]
	require.NoError(t, turns.New(turns.Options{Store: w.Store}).AbandonOpen(t.Context()))
	require.Equal(t, turns.ReasonRestored, w.resume(w.key, "t", resolved(q, "null")).errorCode)
	w.until(func() bool { return w.token.Gate(q.ID).Status == store.GateCancelled })

	q = w.say("t", `call shop__refund {"amount":2}`).questions[0]
	w.DataDir().Do("DELETE", "/v1/keys/"+w.key.ID, "")
	w.token.Approve(q.ID)
	w.until(func() bool { return w.latestTurn().Reason == "key_revoked" })
	require.Empty(t, w.sent())
}
