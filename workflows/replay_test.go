package workflows_test

import (
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/workflows"
)

var record = flag.Bool("record", false, "save the histories that testdata lacks")

const completed = enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED

// stories each play one workflow on the real server. When a workflow's steps change, guard the change with
// workflow.GetVersion, add a story under a new name and record it. The old histories must still replay.
var stories = map[string]struct {
	hold string
	play func(*world) *history.History
}{
	"approved":           {"", func(w *world) *history.History { return w.decided(w.waiting(0), "approve") }},
	"approved_by_update": {"", func(w *world) *history.History { return w.decided(w.waiting(0), "approve") }},
	"denied":             {"", func(w *world) *history.History { return w.decided(w.waiting(0), "deny") }},
	"expired": {"expires: 5s", func(w *world) *history.History {
		return w.historyWith(workflows.GateIDPrefix+w.hold("bank__pay").ApprovalID, completed, 1)
	}},
	"waiting": {"", func(w *world) *history.History {
		w.listen()
		return w.historyWith(workflows.GateIDPrefix+w.waiting(1), enums.EVENT_TYPE_TIMER_STARTED, 1)
	}},
	"reminded_and_escalated": {"remind_after: 3s, escalate: {after: 6s, approvers: [member@example.com]}", func(w *world) *history.History {
		w.listen()
		return w.decided(w.waiting(4), "approve")
	}},
	"retention": {"", func(w *world) *history.History {
		<-w.Worker.Started()
		run, err := w.Temporal.ExecuteWorkflow(w.t.Context(), client.StartWorkflowOptions{TaskQueue: w.Options.TaskQueue}, workflows.Retention)
		require.NoError(w.t, err)
		return w.historyWith(run.GetID(), completed, 1)
	}},
}

// listen gives the workspace a target and the agent a callback.
func (w *world) listen() {
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	w.t.Cleanup(hook.Close)
	w.Apply(fmt.Sprintf("workspace: {target: {webhook: %[1]q}}\nagents: [{name: helper, callback: {url: %[1]q, secret: shared}}]", hook.URL))
}

// waiting holds a call, and returns its gate once the workflow waits and has finished so many activities.
func (w *world) waiting(activities int) string {
	gateID := w.hold("bank__pay").ApprovalID
	w.historyWith(workflows.GateIDPrefix+gateID, enums.EVENT_TYPE_TIMER_STARTED, 1)
	w.historyWith(workflows.GateIDPrefix+gateID, enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED, activities)
	return gateID
}

func (w *world) decided(gateID, decision string) *history.History {
	w.admin.Decide(gateID, `{"decision": "`+decision+`"}`).Want(http.StatusOK)
	return w.historyWith(workflows.GateIDPrefix+gateID, completed, 1)
}

func TestSavedHistoriesReplay(t *testing.T) {
	t.Parallel()
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", name+".json")
			if _, err := os.Stat(path); err != nil && *record {
				save(t, path, story.play(start(t, story.hold, func(o *service.Options) { o.Temporal.Identity = "holdpoint" })))
			}
			replayer := worker.NewWorkflowReplayer()
			replayer.RegisterWorkflow(workflows.Gate)
			replayer.RegisterWorkflow(workflows.Retention)
			require.NoError(t, replayer.ReplayWorkflowHistoryFromJSONFile(slog.New(slog.DiscardHandler), path))
		})
	}
}

// save writes a history without the name of this machine, which is in those of its own task queues.
func save(t *testing.T, path string, h *history.History) {
	t.Helper()
	data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(h)
	require.NoError(t, err)
	host, err := os.Hostname()
	require.NoError(t, err)
	text := jsontext.Value(strings.ReplaceAll(string(data), `"`+host+`:`, `"worker:`))
	require.NotRegexp(t, `\b`+host+`\b`, string(text))
	require.NoError(t, text.Indent(jsontext.WithIndent("  ")))
	require.NoError(t, os.WriteFile(path, append(text, '\n'), 0o600))
}
