package workflows_test

import (
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/worker"

	"github.com/holdpoint/holdpoint/runs"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/servicetest"
	"github.com/holdpoint/holdpoint/workflows"
)

// runStories are stories of workflow runs. They are kept and recorded as those of gates are.
var runStories = map[string]func(*world) *history.History{
	"run_waiting": func(w *world) *history.History {
		return w.historyWith(w.begin(`{id: review, approval: {}}`), enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED, 1)
	},
	"run_rung_and_timed": func(w *world) *history.History {
		id := w.begin(`{id: both, parallel: [{nodes: [{id: rest, wait: 15s}]}, {nodes: [{id: review, approval: {}}, {id: note, tool: bank__note}]}]}`)
		w.historyWith(id, enums.EVENT_TYPE_TIMER_STARTED, 1)
		w.admin.Approve(w.admin.Pending()[0].ID)
		return w.historyWith(id, completed, 1)
	},
	"run_scheduled": func(w *world) *history.History {
		w.Apply(`workflows: [{name: w, server: main, owner: admin@example.com, schedule: {every: 2s}, nodes: [{id: note, tool: bank__note}]}]`)
		schedule := w.Temporal.ScheduleClient().GetHandle(w.t.Context(),
			w.Options.TaskQueue+"/workflow/"+runs.ScheduleName(w.Policy.Workspace(w.Workspace).Workflow("w")))
		var tick string
		require.Eventually(w.t, func() bool {
			if now, err := schedule.Describe(w.t.Context()); err == nil && len(now.Info.RecentActions) > 0 {
				tick = now.Info.RecentActions[0].StartWorkflowResult.WorkflowID
			}
			return tick != ""
		}, time.Minute, 100*time.Millisecond)
		require.NoError(w.t, schedule.Delete(w.t.Context()))
		return w.historyWith(tick, completed, 1)
	},
}

// begin starts a run of the nodes, and returns the id of its Temporal workflow.
func (w *world) begin(nodes string) string {
	w.Apply(`workflows: [{name: w, server: main, nodes: [` + nodes + `]}]`)
	return workflows.RunIDPrefix + servicetest.Decode[runs.Run](w.admin.Post("/v1/workflows/w/runs", `{}`).Want(http.StatusCreated)).ID
}

func TestSavedRunHistoriesReplay(t *testing.T) {
	t.Parallel()
	for name, play := range runStories {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", name+".json")
			if _, err := os.Stat(path); err != nil && *record {
				save(t, path, play(start(t, "", func(o *service.Options) { o.Temporal.Identity = "holdpoint" })))
			}
			replayer := worker.NewWorkflowReplayer()
			replayer.RegisterWorkflow(workflows.Run)
			replayer.RegisterWorkflow(workflows.ScheduledRun)
			require.NoError(t, replayer.ReplayWorkflowHistoryFromJSONFile(slog.New(slog.DiscardHandler), path))
		})
	}
}
