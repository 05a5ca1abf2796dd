package approvals_test

import (
	"context"
	"fmt"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin   = "admin@example.com"
	finance = "finance@example.com"
	support = "support@example.com"
	visitor = "visitor@example.com"

	refund = `{"order_id":9007199254740993,"amount":420.10,"reason":"Arrived damaged"}`
	result = "the result of the tool"
)

const configuration = `
users:
  - {email: admin@example.com, role: owner, groups: [finance]}
  - {email: finance@example.com, role: member, groups: [finance]}
  - {email: support@example.com, role: member}
  - {email: visitor@example.com, role: member}
agents:
  - {name: helpdesk}
sources:
  - name: billing
    mcp: {url: %[1]q}
    rules:
      - name: in euros
        match: {tool: create_refund}
        actions: [{default: {currency: EUR}}]
      - name: no huge refunds
        match: {tool: create_refund}
        actions: [{limit: {arg: amount, max: 5000}}]
      - name: large refunds
        match: {tool: create_refund}
        actions:
          - hold: {approvers: ["group:finance"], message: Refunds over 100 need a look from finance., link: "https://shop.example.com/orders/{order_id}"}
      - name: two pairs of eyes
        match: {tool: send_wire}
        actions: [{hold: {approvers: ["group:finance"], quorum: 2}}]
      - name: brief
        match: {tool: close_account}
        actions: [{hold: {expires: 5s}}]
  - name: crm
    mcp: {url: %[1]q}
    auth: {per_user: secret}
servers:
  - {name: main, sources: [billing, crm]}
`

const refundSchema = `{"type":"object","required":["order_id","amount"],"properties":{
	"order_id":{"type":"integer","title":"Order"},"amount":{"type":"number","description":"What the customer gets back."},
	"reason":{"type":"string"},"currency":{"enum":["EUR","USD"]},"notify":{"type":"boolean"}}}`

const deliverySchema = `{"type":"object","required":["parcels","speed"],"properties":{
	"parcels":{"type":"integer","minimum":1},"speed":{"type":"string","enum":["standard","express"]},
	"insured":{"type":"boolean"},"remark":{"type":"string"}}}`

type world struct {
	*servicetest.Holdpoint
	t        *testing.T
	upstream *mcptest.Server
	key      *servicetest.Client
}

func start(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	done := func(context.Context, *mcptest.Call) string { return mcptest.Text(result) }
	upstream := mcptest.New(t,
		mcptest.Tool{Name: "create_refund", Description: "Refunds an order to the card that paid for it.", InputSchema: refundSchema, Annotations: mcptest.Write, Handle: done},
		mcptest.Tool{Name: "send_wire", Annotations: mcptest.Write, Handle: done},
		mcptest.Tool{Name: "add_note", Annotations: mcptest.Write, Handle: done},
		mcptest.Tool{Name: "close_account", Handle: done},
		mcptest.Tool{Name: "book_delivery", Annotations: mcptest.Write, Handle: func(ctx context.Context, call *mcptest.Call) string {
			return mcptest.Structured(call.Elicit(ctx, "How should it be shipped?", deliverySchema))
		}})
	h := servicetest.Start(t, fmt.Sprintf(configuration, upstream.URL))
	return &world{Holdpoint: h, t: t, upstream: upstream, key: h.Key(support, "helpdesk")}
}

func (w *world) hold(tool, arguments string) *gate.Call {
	w.t.Helper()
	call := w.key.Call("main", "billing__"+tool, arguments)
	require.Equal(w.t, store.CallPending, call.Status, call.Message)
	return call
}

// sent waits for the call to succeed, and returns the arguments of the tool's only call.
func (w *world) sent(call *gate.Call) string {
	w.t.Helper()
	require.Equal(w.t, store.CallSucceeded, w.key.Await(call.ID).Status)
	require.Len(w.t, w.upstream.Calls(), 1)
	return w.upstream.Calls()[0].Arguments
}

func card(call *gate.Call) string { return "/approvals/" + call.ApprovalID }

func post(c *servicetest.Client, path string, form url.Values) *servicetest.Response {
	return c.With("Content-Type", "application/x-www-form-urlencoded").Post(path, form.Encode())
}
