package runs_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/runs"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const patience = 90 * time.Second

const people = `
users:
  - {email: admin@example.com, role: owner}
  - {email: finance@example.com, groups: [finance]}
  - {email: support@example.com}
agents:
  - {name: careful}
  - {name: trusted, level: full}
  - {name: reader, level: read_only}
sources:
  - name: shop
    trust_reads: true
    mcp: {url: "URL"}
    rules:
      - {name: big, match: {tool: pay, when: "has(args.big)"}, actions: [{hold: {approvers: ["group:finance"]}}]}
      - {name: never, match: {tool: pay, when: "has(args.never)"}, actions: [{deny: Not this.}]}
  - {name: builder, builtin: {kind: workflow_builder}}
  - {name: code, builtin: {kind: code_runner}}
servers:
  - {name: main, sources: [shop, builder, code], on_pause: hold}
`

type world struct {
	*servicetest.Holdpoint
	tb               testing.TB
	shop             *mcptest.Server
	support, finance *servicetest.Client
}

// start runs a Holdpoint with the workflow w, whose fields beside its name and server are given.
func start(tb testing.TB, definition string, tools ...mcptest.Tool) *world {
	tb.Helper()
	w := &world{tb: tb, shop: mcptest.New(tb, append(tools, mcptest.Tool{Name: "look", Annotations: mcptest.Read}, mcptest.Tool{Name: "pay"})...)}
	w.Holdpoint = servicetest.Start(tb, strings.Replace(people, "URL", w.shop.URL, 1))
	w.support, w.finance = w.Token("support@example.com", identity.Manage, identity.Decide), w.Session("finance@example.com")
	w.define(definition)
	return w
}

func (w *world) define(definition string) {
	w.tb.Helper()
	w.Apply("workflows: [{name: w, server: main, " + strings.ReplaceAll(definition, "\t", " ") + "}]")
}

func (w *world) begin(input string) string {
	w.tb.Helper()
	return servicetest.Decode[runs.Run](w.support.Post("/v1/workflows/w/runs", `{"input":`+input+`}`).Want(http.StatusCreated)).ID
}

func read(c *servicetest.Client, runID string) *runs.Run {
	return servicetest.Decode[*runs.Run](c.Get("/v1/runs/" + runID).Want(http.StatusOK))
}

// ends waits for a run to end, with the status.
func (w *world) ends(c *servicetest.Client, runID string, status store.RunStatus) *runs.Run {
	w.tb.Helper()
	run := servicetest.Decode[*runs.Run](c.Get("/v1/runs/" + runID + "?wait=4m").Want(http.StatusOK))
	require.Equal(w.tb, status, run.Status, run.Message)
	return run
}

func until(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		require.True(tb, time.Now().Before(deadline), "still waiting for %s", what)
	}
}

// waiting returns a run's pending gates by their titles, once there are count of them.
func (w *world) waiting(runID string, count int) (gates map[string]*gate.View) {
	w.tb.Helper()
	until(w.tb, "the run's gates", func() bool {
		run, pending := read(w.DataDir(), runID), 0
		require.Equal(w.tb, store.RunRunning, run.Status, run.Message)
		gates = map[string]*gate.View{}
		for _, g := range run.Gates {
			if g.Status == store.GatePending {
				gates[g.Tool] = g
				pending++
			}
		}
		return pending == count
	})
	return gates
}

// sent returns the arguments of each call that reached the shop.
func (w *world) sent() (all []string) {
	for _, call := range w.shop.Calls() {
		all = append(all, call.Arguments)
	}
	return all
}

func statuses(run *runs.Run) string {
	var all []string
	for _, node := range run.Nodes {
		all = append(all, node.ID+":"+string(node.Status))
	}
	return strings.Join(all, " ")
}
