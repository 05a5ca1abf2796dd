package workflows_test

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin  = "admin@example.com"
	member = "member@example.com"
)

// world has a supervised agent, whose calls to bank__note wait for that reason. A rule holds bank__pay.
type world struct {
	*servicetest.Holdpoint
	t          *testing.T
	upstream   *mcptest.Server
	key, admin *servicetest.Client
}

func start(t *testing.T, hold string, adjust ...func(*service.Options)) *world {
	t.Helper()
	t.Parallel()
	upstream := mcptest.New(t, mcptest.Tool{Name: "pay"}, mcptest.Tool{Name: "note"})
	h := servicetest.Start(t, fmt.Sprintf(`
users: [{email: admin@example.com, role: owner}, {email: member@example.com}]
agents: [{name: helper}]
sources: [{name: bank, mcp: {url: %q}, rules: [{name: payments, match: {tool: pay}, actions: [{hold: {%s}}]}]}]
servers: [{name: main, sources: [bank]}]`, upstream.URL, hold), adjust...)
	return &world{Holdpoint: h, t: t, upstream: upstream, key: h.Key(member, "helper"), admin: h.Session(admin)}
}

// withoutTemporal leaves a gate's workflow to the test, by pointing the replica at a port that the test has just closed.
func withoutTemporal(t *testing.T) func(*service.Options) {
	return func(o *service.Options) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		require.NoError(t, listener.Close())
		o.Temporal.HostPort = listener.Addr().String()
	}
}

func (w *world) hold(tool string) *gate.Call {
	w.t.Helper()
	call := w.key.Call("main", tool, `{}`)
	require.Equal(w.t, store.CallPending, call.Status, call.Message)
	return call
}

// historyWith returns a workflow's history once it has so many events of a type, and no workflow task is open.
func (w *world) historyWith(workflowID string, kind enums.EventType, atLeast int) *history.History {
	w.t.Helper()
	h := new(history.History)
	require.Eventually(w.t, func() bool {
		h.Events = nil
		for events := w.Temporal.GetWorkflowHistory(w.t.Context(), workflowID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			if err != nil {
				return false
			}
			h.Events = append(h.Events, event)
		}
		return count(h, kind) >= atLeast && !taskOpen(h)
	}, 90*time.Second, 100*time.Millisecond)
	return h
}

func taskOpen(h *history.History) bool {
	return count(h, enums.EVENT_TYPE_WORKFLOW_TASK_SCHEDULED) > count(h, enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED)+
		count(h, enums.EVENT_TYPE_WORKFLOW_TASK_FAILED)+count(h, enums.EVENT_TYPE_WORKFLOW_TASK_TIMED_OUT)
}

func count(h *history.History, kind enums.EventType) (n int) {
	for _, event := range h.GetEvents() {
		if event.GetEventType() == kind {
			n++
		}
	}
	return n
}
