package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/client"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const admin = "admin@example.com"

func start(t *testing.T) (h *servicetest.Holdpoint, key string, person *servicetest.Client) {
	t.Helper()
	t.Parallel()
	h = servicetest.Start(t, fmt.Sprintf(`
users: [{email: %s, role: owner}]
agents: [{name: helper}]
sources: [{name: bank, mcp: {url: %q}}, {name: app, local: {tools: [{name: refund}]}}]
servers: [{name: main, sources: [bank, app]}]`, admin, mcptest.New(t, mcptest.Tool{Name: "pay"}).URL))
	return h, h.Key(admin, "helper").Secret, h.Session(admin)
}

var pay = client.Request{Server: "main", Tool: "bank__pay", Arguments: json.RawMessage(`{"cents":12345678901234567890}`)}

func TestRunOutlastsARestart(t *testing.T) {
	h, key, person := start(t)
	var behind atomic.Pointer[servicetest.Holdpoint]
	behind.Store(h)
	down := make(chan struct{}, 100)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(behind.Load().URL)
			r.SetURL(target)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			w.WriteHeader(http.StatusBadGateway)
			down <- struct{}{}
		},
	})
	defer proxy.Close()

	call, err := client.New(proxy.URL, key).Run(t.Context(), pay, func(held *client.Call) {
		h.Stop()
		go func() {
			<-down
			behind.Store(h.Replica())
			person.On(behind.Load()).Approve(held.ApprovalID)
		}()
	})
	require.NoError(t, err)
	require.Equal(t, client.Succeeded, call.Status)
	require.Contains(t, string(call.Result.Content[0]), "12345678901234567890")
}

func TestRunWithdrawsTheCallWhenItsContextEnds(t *testing.T) {
	h, key, _ := start(t)
	c, req := client.New(h.URL+"/", key), pay
	req.IdempotencyKey = "once"
	ctx, cancel := context.WithCancel(t.Context())
	_, err := c.Run(ctx, req, func(*client.Call) { cancel() })
	require.ErrorIs(t, err, context.Canceled)

	again, err := c.Call(t.Context(), req)
	require.NoError(t, err)
	require.True(t, again.Repeat)
	require.Equal(t, client.Cancelled, again.Status)

	_, err = c.Wait(t.Context(), "call_none")
	problem, _ := errors.AsType[*client.Problem](err)
	require.Equal(t, "call_not_found", problem.Code)
}

func TestGateRunsTheFunctionOnlyOnWhatWasReleased(t *testing.T) {
	h, key, person := start(t)
	type refund struct {
		Cents int64 `json:"cents"`
	}
	var ran []int64
	try := func(idempotencyKey, decision string) error {
		_, err := client.Gate(client.New(h.URL, key), client.Request{Server: "main", Tool: "app__refund", IdempotencyKey: idempotencyKey},
			func(held *client.Call) { person.Decide(held.ApprovalID, decision).Want(http.StatusOK) },
			func(_ context.Context, r refund) (bool, error) {
				ran = append(ran, r.Cents)
				return true, nil
			})(t.Context(), refund{Cents: 900})
		return err
	}
	require.NoError(t, try("a", `{"decision":"approve","arguments":{"cents":9007199254740993}}`))
	require.ErrorContains(t, try("a", ""), "already_released")
	require.ErrorContains(t, try("b", `{"decision":"approve","arguments":{"dry_run":true}}`), "dry_run")
	refusal, _ := errors.AsType[*client.Refusal](try("c", `{"decision":"deny","note":"No."}`))
	require.Equal(t, "No.", refusal.Call.Note)
	require.Equal(t, []int64{9007199254740993}, ran)
}
