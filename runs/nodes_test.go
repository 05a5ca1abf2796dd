package runs_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/runs"
)

func TestDataMovesThroughEveryKindOfNode(t *testing.T) {
	t.Parallel()
	w := start(t, `nodes: [
		{id: order, tool: shop__look, arguments: "=input"},
		{id: size, branch: [{when: "steps.order.amount > 100", next: ask}]},
		{id: small, tool: shop__pay},
		{id: ask, form: {title: Memo, schema: {type: object, properties: {memo: {type: string}}, required: [memo]}}},
		{id: both, parallel: [
			{nodes: [{id: rest, wait: 1s}]},
			{nodes: [{id: shout, script: "return args.memo.toUpperCase()", arguments: "=steps.ask"}]}]},
		{id: review, approval: {title: Review, approvers: ["group:finance"], show: {amount: "=input.amount"}, link: "https://shop.example.com/{amount}"}},
		{id: each, for_each: {items: [a, b], nodes: [
			{id: pay, tool: shop__pay, arguments: {to: "=item", n: "=index", account: "=steps.order.account", memo: "=steps.shout"}}]}}],
		output: {by: "=steps.review.decided_by", paid: "=steps.each.map(p, p.to)"}`)
	id := w.begin(`{"amount":250.10,"account":123456789012345678901234567890}`)
	w.support.Decide(w.waiting(id, 1)["Memo"].ID, `{"decision":"approve","values":{"memo":"hi"}}`).Want(http.StatusOK)
	review := w.waiting(id, 1)["Review"]
	require.Equal(t, `{"amount":250.10}`, string(review.Preview))
	require.Equal(t, "https://shop.example.com/250.10", w.link(review.ID))
	w.finance.Approve(review.ID)

	run := w.ends(w.support, id, store.RunSucceeded)
	require.JSONEq(t, `{"by":"finance@example.com","paid":["a","b"]}`, string(run.Output))
	require.Equal(t, []string{
		`{"amount":250.10,"account":123456789012345678901234567890}`,
		`{"to":"a","n":0,"account":123456789012345678901234567890,"memo":"HI"}`,
		`{"to":"b","n":1,"account":123456789012345678901234567890,"memo":"HI"}`,
	}, w.sent())
	require.Equal(t, "order:succeeded size:succeeded small:skipped ask:succeeded both:succeeded rest:succeeded shout:succeeded "+
		"review:succeeded each:succeeded pay:succeeded", statuses(run))
	require.Len(t, run.Gates, 2)
}

// link is left out of the API's gate, so it is read as the portal reads it.
func (w *world) link(gateID string) string {
	view, err := w.Gate.Gate(w.tb.Context(), w.Policy.Workspace(w.Workspace).Users["finance@example.com"].Person("portal"), gateID)
	require.NoError(w.tb, err)
	return view.Link
}

func TestAnApprovalTakesTheEdgeOfItsAnswer(t *testing.T) {
	t.Parallel()
	const edges = `nodes: [
		{id: review, approval: {title: Review, approvers: ["group:finance"], expires: EXPIRES}, on_denied: refused, on_expired: lapsed},
		{id: pay, tool: shop__pay, next: end},
		{id: refused, tool: shop__look, arguments: {note: "=steps.review.note"}, next: end},
		{id: lapsed, tool: shop__look, arguments: {status: "=steps.review.status"}}]`
	const bare = `nodes: [{id: review, approval: {title: Review, approvers: ["group:finance"], expires: EXPIRES}}, {id: pay, tool: shop__pay}]`
	for name, c := range map[string]struct {
		definition, expires string
		status              store.RunStatus
		reason              string
		sent                []string
	}{
		"denied":          {edges, "1h", store.RunSucceeded, "", []string{`{"note":"No."}`}},
		"expired":         {edges, "1s", store.RunSucceeded, "", []string{`{"status":"expired"}`}},
		"denied, no edge": {bare, "1h", store.RunFailed, "rejected", nil},
		"lapsed, no edge": {bare, "1s", store.RunFailed, "expired", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := start(t, strings.Replace(c.definition, "EXPIRES", c.expires, 1))
			id := w.begin(`{}`)
			if c.expires == "1h" {
				w.finance.Decide(w.waiting(id, 1)["Review"].ID, `{"decision":"deny","note":"No."}`).Want(http.StatusOK)
			}
			require.Equal(t, c.reason, w.ends(w.support, id, c.status).Reason)
			require.Equal(t, c.sent, w.sent())
		})
	}
}

const twoReviews = `nodes: [{id: both, parallel: [
	{nodes: [{id: a, approval: {title: a, approvers: ["group:finance"]}}, {id: pay_a, tool: shop__pay, arguments: {lane: a}}]},
	{nodes: [{id: b, approval: {title: b, approvers: ["group:finance"]}}, {id: pay_b, tool: shop__pay, arguments: {lane: b}}]}]},
	{id: last, tool: shop__look}]`

func TestParallelApprovalsAreDecidedInEitherOrder(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"ab", "ba"} {
		t.Run(order, func(t *testing.T) {
			t.Parallel()
			w := start(t, twoReviews)
			id := w.begin(`{}`)
			gates := w.waiting(id, 2)
			w.finance.Approve(gates[order[:1]].ID)
			until(t, "the first lane", func() bool { return len(w.sent()) == 1 })
			w.finance.Approve(gates[order[1:]].ID)
			w.ends(w.support, id, store.RunSucceeded)
			require.Equal(t, []string{`{"lane":"` + order[:1] + `"}`, `{"lane":"` + order[1:] + `"}`, `{}`}, w.sent())
		})
	}
}

func TestARunsEndWithdrawsItsGates(t *testing.T) {
	t.Parallel()
	w := start(t, twoReviews)
	denied := w.begin(`{}`)
	w.finance.Decide(w.waiting(denied, 2)["a"].ID, `{"decision":"deny"}`).Want(http.StatusOK)
	w.ends(w.support, denied, store.RunFailed)
	until(t, "the other gate's withdrawal", func() bool { return len(w.finance.Pending()) == 0 })
	require.Equal(t, "both:failed a:denied pay_a:not_reached b:cancelled pay_b:not_reached last:not_reached", statuses(read(w.support, denied)))
	require.Equal(t, "run_ended", w.support.Post("/v1/runs/"+denied+"/cancel", "").Code())

	cancelled := w.begin(`{}`)
	gates := w.waiting(cancelled, 2)
	w.finance.Post("/v1/runs/"+cancelled+"/cancel", "").Want(http.StatusForbidden)
	w.support.Post("/v1/runs/"+cancelled+"/cancel", "").Want(http.StatusOK)
	w.finance.Decide(gates["a"].ID, `{"decision":"approve"}`).Want(http.StatusConflict)
	w.ends(w.support, cancelled, store.RunCancelled)
	require.Empty(t, w.sent())
}

func TestASlowToolHoldsUpNoOtherLane(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	w := start(t, `nodes: [{id: both, parallel: [{nodes: [{id: slow, tool: shop__slow}]},
		{nodes: [{id: a, approval: {title: a, approvers: ["group:finance"]}}, {id: pay, tool: shop__pay}]}]}]`,
		mcptest.Tool{Name: "slow", Handle: func(ctx context.Context, _ *mcptest.Call) string {
			select {
			case <-release:
			case <-ctx.Done():
			}
			return mcptest.Text("done")
		}})
	id := w.begin(`{}`)
	w.finance.Approve(w.waiting(id, 1)["a"].ID)
	until(t, "the other lane", func() bool { return len(w.sent()) == 2 })
	close(release)
	require.Equal(t, `"done"`, string(w.ends(w.support, id, store.RunSucceeded).Nodes[1].Output))
}

func TestARunKeepsTheVersionThatItStartedWith(t *testing.T) {
	t.Parallel()
	w := start(t, `nodes: [{id: review, approval: {title: Review, approvers: ["group:finance"]}}, {id: pay, tool: shop__pay, arguments: {version: 1}}]`)
	first := w.begin(`{}`)
	review := w.waiting(first, 1)["Review"]
	w.define(`nodes: [{id: pay, tool: shop__pay, arguments: {version: 2}}]`)
	require.EqualValues(t, 2, w.ends(w.support, w.begin(`{}`), store.RunSucceeded).Version)
	w.DataDir().Do(http.MethodDelete, "/v1/workflows/w", "").Want(http.StatusOK)
	w.finance.Approve(review.ID)
	require.EqualValues(t, 1, w.ends(w.support, first, store.RunSucceeded).Version)
	require.Equal(t, []string{`{"version":2}`, `{"version":1}`}, w.sent())
}

func TestFailuresTakeOnlyTheEdgesThatAreSafe(t *testing.T) {
	t.Parallel()
	w := start(t, `nodes: [{id: pay, tool: shop__pay}]`, mcptest.Tool{Name: "lose", Handle: mcptest.Drop},
		mcptest.Tool{Name: "fail", Handle: func(context.Context, *mcptest.Call) string { return mcptest.Failure("no funds") }})
	for _, c := range []struct{ node, reason, output string }{
		{`tool: shop__fail`, "", `{"status":"failed","reason":"tool_error","decided_by":"","note":"","error":"no funds"}`},
		{`tool: shop__pay, arguments: {never: 1}`, "", `{"status":"denied","reason":"rule_denied","decided_by":"","note":""}`},
		{`tool: shop__lose`, runs.ReasonUnknown, ""},
		{`tool: shop__pay, arguments: {x: "=int(input.secret)"}`, runs.ReasonExpression, ""},
	} {
		w.define(`nodes: [{id: try, ` + c.node + `, on_failed: after}, {id: after, wait: 1ms}], output: "=steps.try"`)
		status := map[bool]store.RunStatus{true: store.RunSucceeded, false: store.RunFailed}[c.reason == ""]
		run := w.ends(w.support, w.begin(`{"secret":"swordfish"}`), status)
		require.Equal(t, c.reason, run.Reason)
		require.Equal(t, c.output, string(run.Output))
		require.NotContains(t, run.Message, "swordfish")
	}
	require.Len(t, w.sent(), 2)
}
