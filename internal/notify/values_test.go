package notify_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"google.golang.org/protobuf/proto"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/notify/slackfake"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/workflows"
)

// logged is every line that any test of this package logs, at any level.
var logged sharedBuffer

type sharedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *sharedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *sharedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug})))
	os.Exit(m.Run())
}

// history returns the bytes of a gate's history, once its workflow has ended.
func (w *world) history(gateID string) (history string) {
	w.t.Helper()
	id := workflows.GateIDPrefix + gateID
	require.NoError(w.t, w.Temporal.GetWorkflow(w.t.Context(), id, "").Get(w.t.Context(), nil))
	for events := w.Temporal.GetWorkflowHistory(w.t.Context(), id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(w.t, err)
		data, err := proto.Marshal(event)
		require.NoError(w.t, err)
		history += string(data)
	}
	return history
}

func TestNoValueAndNoSecretAddressIsInAnyNoteLogLineOrHistory(t *testing.T) {
	const marker = "pl4ntedv4lue"
	var server mailpit
	w, hook, callback := start(t, server.in(t, "starttls")), receive(t, http.StatusInternalServerError, http.StatusOK), receive(t, http.StatusOK)
	w.slack.AddUsers(slackfake.User{ID: "UADM", Email: admin}, slackfake.User{ID: "UMEM", Email: member})
	w.holdAll(`approvers: [admin@example.com], link: "https://git.example.com/{payee}", remind_after: 1s, decide_from: [portal, slack]`,
		signedAt(hook.URL)+", slack_channel: COPS, slack_approvers: true")
	w.Apply(fmt.Sprintf(`
agents: [{name: helper, level: full, callback: {url: %q, secret: %s}}]
servers: [{name: main, sources: [bank], target: {%s}}]`, callback.URL, signingSecret, webhookAt(w.slack.Webhook("ops"))))

	call := w.key.Post("/v1/calls", fmt.Sprintf(
		`{"server": "main", "tool": "bank__pay", "justification": %[1]q, "arguments": {"payee": %[1]q, %[1]q: 1}}`, marker)).Call()
	form, err := w.Gate.Ask(t.Context(), w.Policy.CallerByID(w.Workspace, w.key.ID), &gate.Question{
		Request: gate.Request{Server: "main", Tool: "Details", Arguments: jsontext.Value(`{"shown": "` + marker + `"}`)},
		Hold:    policy.Hold{Message: marker}, Form: jsontext.Value(`{"type": "object", "properties": {"` + marker + `": {"type": "string"}}}`),
	})
	require.NoError(t, err)
	w.slack.Await("ops", "needs a form filled in")
	w.slack.Await("COPS", "Reminder")
	w.slack.Await(slackfake.DirectTo("UADM"), call.ApprovalURL)
	hook.got(2)
	letters := server.letters(3)

	w.Session(member).Decide(form.ApprovalID, fmt.Sprintf(`{"decision": "approve", "values": {%[1]q: %[1]q}}`, marker)).Want(http.StatusOK)
	w.admin.Decide(call.ApprovalID, fmt.Sprintf(`{"decision": "approve", "note": %[1]q, "arguments": {"edit": %[1]q}}`, marker)).Want(http.StatusOK)
	ended := w.key.Await(call.ID)
	require.Equal(t, store.CallSucceeded, ended.Status)
	require.Contains(t, string(ended.Result), marker, "the tool echoes its arguments")
	w.slack.Await("COPS", "Approved by")

	// Slack's client puts the address into its own errors.
	w.holdAll("", webhookAt("http://"+freeAddress(t).String()+"/services/"+slackfake.WebhookSecret))
	refused := w.hold(`{}`)
	eventually(t, func() bool {
		return strings.Contains(w.admin.Get("/v1/journal?approval_id="+refused.ApprovalID).Body, "the connection was refused")
	})

	sent := map[string]string{
		"Slack": w.slack.Received(), "webhook": fmt.Sprint(hook.got(2)), "callback": fmt.Sprint(callback.got(2)),
		"history": w.history(call.ApprovalID) + w.history(form.ApprovalID), "log": logged.String(),
		"timeline": w.admin.Get("/v1/journal?kind=notification").Body,
	}
	for _, l := range letters {
		sent["mail"] += l.Subject + l.Text + l.HTML + string(server.get("message/"+l.ID+"/raw"))
	}
	for place, text := range sent {
		require.Contains(t, text, call.ApprovalID, "the %s is about this call", place)
		for _, secret := range []string{marker, slackfake.WebhookSecret, signingSecret, slackfake.SigningSecret, "mail-password"} {
			require.NotContains(t, text, secret, "in the %s", place)
		}
	}
}
