package notify_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/store"
)

// verified checks a request with the reference verifier, and returns its type and data.
func verified(t *testing.T, r request) (kind, data string) {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(signingSecret)
	require.NoError(t, err)
	require.NoError(t, verifier.Verify([]byte(r.body), r.header))
	var event struct {
		Type string         `json:"type"`
		Data jsontext.Value `json:"data"`
	}
	require.NoError(t, json.Unmarshal([]byte(r.body), &event))
	return event.Type, string(event.Data)
}

func signedAt(address string) string { return webhookAt(address) + ", secret: " + signingSecret }

func TestAWebhookIsSignedFollowsNoRedirectAndKeepsItsIDOnRetries(t *testing.T) {
	w, hook := start(t), receive(t, http.StatusTemporaryRedirect, http.StatusNoContent)
	w.holdAll("message: Check the payee.", signedAt(hook.URL))
	call := w.hold(`{"amount": 1}`)
	requests := hook.got(2)
	require.Equal(t, requests[0].header.Get("webhook-id"), requests[1].header.Get("webhook-id"))
	require.Contains(t, w.attempts(call.ApprovalID, 2)[0].Message, "status 307")

	expires, err := json.Marshal(call.ExpiresAt.UTC())
	require.NoError(t, err)
	kind, data := verified(t, requests[1])
	require.Equal(t, "gates.waiting", kind)
	require.JSONEq(t, fmt.Sprintf(`{"workspace": "default", "url": %q, "gates": [{
		"id": %q, "kind": "approval", "url": %q, "call_id": %q, "tool": "bank__pay", "source": "bank", "server": "main", "agent": "helper",
		"requester": %q, "reason": "rule_hold", "rule": %q, "message": "Check the payee.", "expires_at": %s, "occasion": "waiting"}]}`,
		w.URL+"/approvals", call.ApprovalID, call.ApprovalURL, call.ID, member, w.admin.Gate(call.ApprovalID).Rule, expires), data)
}

func TestAFailingTargetDelaysNoCallAndIsRetriedOnlyUntilTheGateEnds(t *testing.T) {
	w, hook := start(t), receive(t, http.StatusBadGateway)
	w.holdAll("", webhookAt(hook.URL))
	call := w.hold(`{}`)
	hook.got(2)
	require.Equal(t, store.GatePending, w.admin.Gate(call.ApprovalID).Status)
	w.admin.Approve(call.ApprovalID)
	require.Equal(t, store.CallSucceeded, w.key.Await(call.ID).Status)
	eventually(t, func() bool { return w.sql(`SELECT status FROM notices WHERE occasion = 'waiting'`)[0] == "dropped" })
}

func TestAWebhookThatIsGoneIsLeftAloneUntilATestSucceeds(t *testing.T) {
	w, hook := start(t), receive(t, http.StatusGone, http.StatusOK)
	w.holdAll("", webhookAt(hook.URL))
	for _, arguments := range []string{`{"n": 1}`, `{"n": 2}`} {
		require.Contains(t, w.attempts(w.hold(arguments).ApprovalID, 1)[0].Message, "410 Gone")
	}
	require.Len(t, hook.got(1), 1)
	w.admin.Post("/v1/sources/bank/target/test", "").Want(http.StatusOK)
	require.Equal(t, "sent", w.attempts(w.hold(`{"n": 3}`).ApprovalID, 1)[0].Outcome)
}

func TestAnAgentsCallbackIsToldEachOutcomeAndNothingElse(t *testing.T) {
	w, callback := start(t), receive(t, http.StatusServiceUnavailable, http.StatusOK)
	w.holdAll("", "")
	w.Apply(fmt.Sprintf(`agents: [{name: helper, level: full, callback: {url: %q, secret: %s}}]`, callback.URL, signingSecret))
	for i, outcome := range []struct{ decision, status string }{{"approve", "succeeded"}, {"deny", "denied"}} {
		call := w.hold(fmt.Sprintf(`{"n": %d}`, i))
		w.admin.Decide(call.ApprovalID, `{"note": "private", "decision": "`+outcome.decision+`"}`).Want(http.StatusOK)
		kind, data := verified(t, callback.got(i + 2)[i+1])
		require.Equal(t, "call.ended", kind)
		require.JSONEq(t, fmt.Sprintf(`{"call_id": %q, "approval_id": %q, "thread_id": "thread-1", "status": %q}`,
			call.ID, call.ApprovalID, outcome.status), data)
	}
}

func TestACallThatPassesTwoGatesHasOneOutcome(t *testing.T) {
	w, callback := start(t), receive(t, http.StatusOK)
	w.holdAll("", "")
	w.Apply(fmt.Sprintf(`
agents: [{name: helper, level: full, callback: {url: %q, secret: %s}}]
servers: [{name: main, sources: [bank], rules: [{match: {tool: pay}, actions: [{hold: {}}]}]}]`, callback.URL, signingSecret))
	call := w.hold(`{}`)
	w.admin.Approve(call.ApprovalID)
	eventually(t, func() bool { return w.admin.Gate(call.ApprovalID).NextGateID != "" })
	w.admin.Approve(w.admin.Gate(call.ApprovalID).NextGateID)
	_, data := verified(t, callback.got(1)[0])
	require.Contains(t, data, `"approval_id":"`+call.ApprovalID)
	require.Contains(t, data, `"succeeded"`)
	require.Len(t, w.sql(`SELECT gate_id FROM notices`), 1)
}
