package policytest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestARateIsExactAcrossReplicasAndDoors(t *testing.T) {
	w := newWorld(t, `[{actions: [{limit: {calls: 5, per: 1h, by: user}}]}]`)
	other := w.Key(requester, "free")
	keys := []*servicetest.Client{w.free, other.On(w.Replica())}
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() { pay(keys[i%2], `{}`) })
	}
	callers.Wait()
	require.Len(t, w.sent(), 5)
	require.Equal(t, "denied limit_exceeded", ending(callMCP(t, other, "main", "bank__pay", `{}`)))
	require.EqualValues(t, "succeeded", pay(w.Key(first, "free"), `{}`).Status)
}

func TestAHeldCallCountsOnce(t *testing.T) {
	t.Parallel()
	const rate = `{name: slow, actions: [{limit: {calls: 2, per: 1h}}]}`
	for name, rules := range map[string]string{"above the hold": rate + `, ` + holdPayments, "below the hold": holdPayments + `, ` + rate} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, `[`+rules+`]`)
			held := w.hold(w.free, `{}`)
			require.True(t, w.hold(w.free, `{}`).Repeat)
			w.Session(requester).Approve(held.ApprovalID)
			require.EqualValues(t, "succeeded", w.free.Await(held.ID).Status)
			require.EqualValues(t, "succeeded", w.free.Call("main", "bank__ls", `{}`).Status)
			require.Equal(t, "denied limit_exceeded", ending(w.free.Call("main", "bank__ls", `{}`)))
		})
	}
}

// judge is a webhook that answers as it is told, and only to requests that are signed.
type judge struct {
	reply, asked atomic.Value
}

func newJudge(t *testing.T, timeout string) (*judge, string) {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhookRaw([]byte("s3cret"))
	require.NoError(t, err)
	j := new(judge)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		j.asked.Store(string(body))
		reply, _ := j.reply.Load().(string)
		switch {
		case verifier.Verify(body, r.Header) != nil, reply == "fail":
			http.Error(w, `{"decision":"allow"}`, http.StatusInternalServerError)
		case reply == "hang":
			<-r.Context().Done()
		default:
			_, _ = io.WriteString(w, reply)
		}
	}))
	t.Cleanup(server.Close)
	return j, `[{name: risk, actions: [{webhook: {url: "` + server.URL + `", secret: s3cret, timeout: ` + timeout + `}}]}]`
}

func TestAWebhookDecidesAndAnyFailureDenies(t *testing.T) {
	j, rules := newJudge(t, "30s")
	w := newWorld(t, rules)
	const denied = "denied webhook_denied"
	for reply, want := range map[string]string{
		`{"decision":"allow"}`: "succeeded", `{"decision":"hold"}`: "pending rule_hold", `{"decision":"deny"}`: denied,
		`{"decision":"yes"}`: denied, `{}`: denied, `allow`: denied, ``: denied, "fail": denied,
		`{"decision":"deny","decision":"allow"}`: denied,
	} {
		j.reply.Store(reply)
		require.Contains(t, ending(pay(w.Key(requester, "free"), `{}`)), want, reply)
		require.Contains(t, ending(callMCP(t, w.Key(requester, "free"), "main", "bank__pay", `{}`)), want, reply)
	}
	require.Len(t, w.sent(), 2)

	j.reply.Store(`{"decision":"deny","message":"CANARY is too much."}`)
	require.Contains(t, pay(w.free, `{"amount":10.10}`).Message, "CANARY is too much.")
	require.Contains(t, j.asked.Load(), `"arguments":{"amount":10.10}`)
	events, err := json.Marshal(w.DataDir().Journal(""))
	require.NoError(t, err)
	require.NotContains(t, string(events), "CANARY", "a webhook's words may quote values")
}

func TestAWebhookThatHangsDenies(t *testing.T) {
	j, rules := newJudge(t, "100ms")
	j.reply.Store("hang")
	require.Equal(t, "denied webhook_denied", ending(pay(newWorld(t, rules).free, `{}`)))
}

func TestAWebhookIsAskedAgainAfterApproval(t *testing.T) {
	j, rules := newJudge(t, "30s")
	w := newWorld(t, rules)
	for decision, want := range map[string]string{"hold": "succeeded", "deny": "not_run webhook_denied"} {
		j.reply.Store(`{"decision":"hold"}`)
		held := w.hold(w.free, `{}`)
		j.reply.Store(`{"decision":"` + decision + `"}`)
		w.Session(requester).Approve(held.ApprovalID)
		require.Contains(t, ending(w.free.Await(held.ID)), want)
		require.Contains(t, j.asked.Load(), `"approved":true`)
	}
	require.Len(t, w.sent(), 1)
}
