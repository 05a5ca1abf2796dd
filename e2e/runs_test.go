package e2e

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source/mcptest"
)

const runConfiguration = `
sources:
  - name: bank
    mcp: {url: %q}
    rules: [{name: big, match: {when: "has(args.big)"}, actions: [{hold: {approvers: ["group:finance"]}}]}]
servers:
  - {name: main, sources: [bank]}
workflows:
  - name: every-node
    server: main
    nodes:
      - {id: first, tool: bank__pay, arguments: {n: first, memo: "=input.memo"}}
      - {id: which, branch: [{when: "steps.first.n == 'first'", next: compute}]}
      - {id: never, tool: bank__pay, arguments: {n: never}}
      - {id: compute, script: "const until = Date.now() + 2000; while (Date.now() < until); return ['a', 'b', 'c']"}
      - {id: ask, form: {schema: {type: object}}}
      - {id: rest, wait: 3s}
      - id: both
        parallel:
          - nodes: [{id: review, approval: {approvers: ["group:finance"]}}]
          - nodes: [{id: held, tool: bank__pay, arguments: {n: held, big: true}}]
      - id: each
        for_each:
          items: "=steps.compute"
          nodes: [{id: pause, wait: 2s}, {id: pay, tool: bank__pay, arguments: {n: "=item"}}]
  - name: slow
    server: main
    nodes: [{id: pay, tool: bank__pay_slowly, on_failed: again}, {id: again, tool: bank__pay}]
`

type runDetail struct {
	Status string `json:"status"`
	Reason string `json:"reason"`
	Nodes  []struct {
		ID    string `json:"id"`
		Steps int    `json:"steps"`
	} `json:"nodes"`
	Gates []struct {
		ID     string `json:"id"`
		Status string `json:"status"`
	} `json:"gates"`
}

func TestARunSurvivesACrashAtEachNode(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve()
	bank := mcptest.New(t, mcptest.Tool{Name: "pay"}, mcptest.Tool{Name: "pay_slowly", Handle: func(ctx context.Context, _ *mcptest.Call) string {
		<-ctx.Done()
		return mcptest.Text("paid, too late to say so")
	}})
	s.configure(runConfiguration, bank.URL)
	token := s.run(password+"\n", "token", "create", "--user", requester, "--scope", "manage")
	starter, finance := s.session(requester), s.session(approver)
	id := s.run(`{"memo":"`+privateText+`"}`, "runs", "start", "every-node", "--input", "-", "--token", token)
	read := func(query string) runDetail { return get[runDetail](t, starter, "/v1/runs/"+id+query) }
	reach := func(node string, steps int) {
		require.Eventually(t, func() bool {
			for _, n := range read("").Nodes {
				if n.ID == node && n.Steps >= steps {
					return true
				}
			}
			return false
		}, patience, poll, node)
	}
	pending := func(count int) (ids []string) {
		require.Eventually(t, func() bool {
			ids = nil
			for _, g := range read("").Gates {
				if g.Status == "pending" {
					ids = append(ids, g.ID)
				}
			}
			return len(ids) == count
		}, patience, poll)
		return ids
	}

	reach("compute", 1)
	s.crash()
	form := pending(1)[0]
	s.crash()
	require.NoError(t, starter.Approve(t.Context(), form))
	s.crash() // before the run has heard of the answer, or just after
	reach("rest", 1)
	s.crash()
	gates := pending(2)
	s.crash()
	for _, gateID := range gates {
		require.NoError(t, finance.Approve(t.Context(), gateID))
	}
	reach("pause", 2)
	s.crash()
	require.Equal(t, "succeeded", read("?wait=2m").Status)
	var sent []string
	for _, call := range bank.Calls() {
		sent = append(sent, strings.Split(call.Arguments, `"`)[3])
	}
	require.Equal(t, []string{"first", "held", "a", "b", "c"}, sent)
	require.Regexp(t, `never +tool +skipped`, s.run("", "runs", "show", id))

	// A tool that was cut off may have run, so the run fails and takes no edge.
	id = s.run("", "runs", "start", "slow", "--token", token)
	require.Eventually(t, func() bool { return len(bank.Calls()) > len(sent) }, patience, poll)
	s.crash()
	require.Equal(t, "step_unknown", read("?wait=2m").Reason)
	require.Len(t, bank.Calls(), len(sent)+1)
	require.True(t, slices.ContainsFunc(strings.Split(s.run("", "runs", "list", "slow"), "\n"), func(line string) bool {
		return strings.HasPrefix(line, id) && strings.Contains(line, "failed")
	}))
	require.Empty(t, s.filesHolding(privateText))
}
