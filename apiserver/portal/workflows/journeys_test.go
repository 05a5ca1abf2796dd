package workflows_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func example(t *testing.T, expires string) *servicetest.Holdpoint {
	t.Helper()
	text, err := os.ReadFile("../../../examples/refund/holdpoint.yaml")
	require.NoError(t, err)
	return servicetest.Start(t, strings.Replace(string(text), "expires: 24h", "expires: "+expires, 1))
}

func refund(b *portaltest.Browser, order string) (runPath string) {
	b.Go("/workflows/refund")
	b.Fill("Order", order)
	b.Fill("Reason", "<b>Broken</b>")
	b.Click("Start run")
	b.See("Run of refund")
	return portaltest.Eval[string](b, `location.pathname`)
}

func node(b *portaltest.Browser, id, state string) {
	b.Until(`document.querySelector('[data-node="` + id + `"]')?.dataset.state === "` + state + `"`)
}

func TestARefundIsApprovedOrDeniedOnItsRunsPage(t *testing.T) {
	t.Parallel()
	h := example(t, "24h")
	support, finance := portaltest.Open(t, h, "support@example.com"), portaltest.Open(t, h, "finance@example.com")

	path := refund(support, "A-2")
	node(support, "review", "Waiting")
	support.See("Refund over 100")
	require.Zero(t, portaltest.Eval[int](support, `document.querySelectorAll("[name=decision]").length`))
	finance.Go(path)
	finance.See("1250", "<b>Broken</b>")
	require.NotContains(t, portaltest.Eval[string](finance, `document.documentElement.outerHTML`), "customer@example.com")
	finance.Miss("Stop run")
	finance.Check("run-waiting")
	finance.Click("Approve")
	node(support, "confirm", "Done")
	node(support, "decline", "Skipped")
	support.See("Succeeded", `"refunded": true`)
	support.Check("run-succeeded")

	path = refund(support, "A-2")
	node(support, "review", "Waiting")
	finance.Go(path)
	finance.Click("Deny")
	node(support, "review", "Denied")
	node(support, "pay", "Skipped")
	support.See(`"refunded": false`)

	refund(support, "A-1")
	node(support, "review", "Skipped")
	support.See(`"refunded": true`)

	support.Go("/workflows")
	support.Check("workflows")
	support.Go("/workflows/refund")
	support.Miss("Remove")
	support.Check("workflow")
	h.Session("support@example.com").Get("/workflow-editor?name=refund").Want(http.StatusForbidden)
}

func TestARefundThatNobodyAnswersLapses(t *testing.T) {
	t.Parallel()
	b := portaltest.Open(t, example(t, "2s"), "support@example.com")
	refund(b, "A-2")
	b.See("The run failed", "Nobody answered in time")
	node(b, "review", "Lapsed")
	node(b, "pay", "")
}

func TestAnAgentsDraftIsEditedAndPublished(t *testing.T) {
	t.Parallel()
	h := example(t, "24h")
	h.Apply(`{agents: [{name: writer, level: full}], sources: [{name: builder, builtin: {kind: workflow_builder}}], servers: [{name: shop, sources: [shop, builder]}]}`)
	h.Key("admin@example.com", "writer").Call("shop", "builder__draft", `{"definition":"{name: sweep, server: shop, nodes: [{id: rest, wait: 1m}]}"}`)
	b := portaltest.Open(t, h, "admin@example.com")
	b.Go("/workflows")
	b.Click("Review sweep")
	b.See("An agent wrote this")

	const text = `name: sweep
server: shop
nodes:
  - id: both
    parallel:
      - nodes: [{id: rest, wait: 1m}]
      - nodes:
          - id: each
            for_each: {items: [A-1], nodes: [{id: pay, tool: shop__refund, arguments: {order: "=item", amount: 1}}]}
`
	b.Fill("Definition", strings.Replace(text, "shop__refund", "shop__refnud", 1))
	b.See(`node "pay": server shop has no tool`)
	node(b, "each", "")
	b.Fill("Definition", text)
	b.Miss("has no tool")
	b.Fill("Ask a person before", "pay")
	b.Click("Insert approval")
	node(b, "approve_pay", "")
	b.Check("workflow-editor")
	b.Click("Publish")
	b.Click("Start run")
	node(b, "approve_pay", "Waiting")
	b.Click("Stop run")
	b.Click("Stop run")
	b.See("admin@example.com cancelled it.")
	node(b, "approve_pay", "Cancelled")
	b.Go("/workflows")
	b.Miss("Review sweep")
}
