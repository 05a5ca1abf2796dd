package notify_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/notify/slackapp"
	"github.com/holdpoint/holdpoint/internal/notify/slackfake"
	"github.com/holdpoint/holdpoint/internal/store"
)

func TestARepeatedCallIsOneNoteWithALinkToItsCard(t *testing.T) {
	w := start(t)
	w.holdAll("message: Check the payee.", webhookAt(w.slack.Webhook("ops")))
	call := w.hold(`{"amount": 1}`)
	note := w.slack.Await("ops", "helper needs approval for bank__pay")
	require.Equal(t, []string{call.ApprovalURL}, note.Links)
	require.Empty(t, note.Buttons)
	require.Contains(t, note.Text, "Check the payee.")
	require.Contains(t, note.Text, member)

	require.Equal(t, call.ID, w.hold(`{"amount": 1}`).ID)
	w.slack.Await("ops", w.hold(`{"amount": 2}`).ApprovalURL)
	require.Len(t, w.slack.Messages("ops"), 2)
	events := w.attempts(call.ApprovalID, 1)
	require.Len(t, events, 1)
	require.Equal(t, "sent", events[0].Outcome)
	require.Equal(t, "the webhook of the source bank", events[0].Delivery.Recipient)
}

func TestTheSourceAndTheServerAreToldAndElseTheWorkspace(t *testing.T) {
	w := start(t)
	w.Apply(`workspace: {target: {` + webhookAt(w.slack.Webhook("all")) + `}}`)
	w.holdAll("", "email: nobody@example.com") // There is no mail server, so this reaches nobody.
	w.slack.Await("all", w.hold(`{"n": 1}`).ApprovalURL)

	w.holdAll("", webhookAt(w.slack.Webhook("source")))
	w.Apply(`servers: [{name: main, sources: [bank], target: {slack_channel: CSERVER}}]`)
	call := w.hold(`{"n": 2}`)
	w.slack.Await("source", call.ApprovalURL)
	w.slack.Await("CSERVER", call.ApprovalURL)
	notices, err := w.Store.NoticesOfGates(t.Context(), []string{call.ApprovalID})
	require.NoError(t, err)
	require.Len(t, notices, 2)
}

func TestLongAndMarkedUpTextIsCutAndStaysText(t *testing.T) {
	w := start(t)
	w.holdAll(fmt.Sprintf("message: %q", "<!channel>\n<b>"+strings.Repeat("&", 900)), "slack_channel: COPS, "+webhookAt(w.slack.Webhook("ops")))
	require.Equal(t, store.CallPending, w.key.Call("main", "bank__"+longTool, `{}`).Status)
	for _, channel := range []string{"ops", "COPS"} {
		require.Contains(t, w.slack.Await(channel, "<!channel> <b>&&&").Text, "&…")
	}
}

func TestRetryAfterIsHonouredAndEachAttemptIsOnTheTimeline(t *testing.T) {
	w := start(t)
	w.holdAll("", webhookAt(w.slack.Webhook("ops")))
	w.slack.Refuse(http.StatusTooManyRequests, 4)
	w.slack.Refuse(http.StatusInternalServerError, 0)
	call := w.hold(`{}`)
	w.slack.Await("ops", call.ApprovalURL)
	require.Zero(t, w.slack.TooSoon())
	var story []string
	for _, event := range w.attempts(call.ApprovalID, 3) {
		story = append(story, fmt.Sprint(event.Delivery.Attempt, " ", event.Outcome, ": ", event.Message))
	}
	require.Equal(t, []string{
		"1 failed: The note failed: it answered with status 429. It will be tried again.",
		"2 failed: The note failed: it answered with status 500. It will be tried again.",
		"3 sent: The note was sent.",
	}, story)
}

func TestTheAppsMessageLosesItsButtonsHoweverTheGateEnds(t *testing.T) {
	for ending, end := range map[string]func(w *world, callID, gateID string){
		"Approved by " + admin: func(w *world, _, gateID string) { w.admin.Approve(gateID) },
		"Denied by " + admin:   func(w *world, _, gateID string) { w.admin.Decide(gateID, `{"decision": "deny"}`).Want(http.StatusOK) },
		"Withdrawn":            func(w *world, callID, _ string) { w.key.Post("/v1/calls/"+callID+"/cancel", "").Want(http.StatusOK) },
		"Lapsed": func(w *world, _, gateID string) {
			w.sql(`UPDATE gates SET expires_at = now() WHERE id = $1 RETURNING id`, gateID)
		},
	} {
		t.Run(ending, func(t *testing.T) {
			w := start(t)
			w.holdAll("", "slack_channel: COPS")
			call := w.hold(`{}`)
			require.Equal(t, []slackfake.Button{{ActionID: slackapp.ActionOpen}}, w.slack.Await("COPS", call.ApprovalURL).Buttons)
			w.slack.Refuse(http.StatusTooManyRequests, 1)
			end(w, call.ID, call.ApprovalID)
			updated := w.slack.Await("COPS", ending+": helper's call to bank__pay")
			require.Empty(t, updated.Buttons)
			require.Equal(t, 1, updated.Updates)
			require.Len(t, w.slack.Messages("COPS"), 1)
		})
	}
}

func TestTheAppWritesToEachApproverWhomSlackVouchesFor(t *testing.T) {
	w := start(t)
	w.slack.AddUsers(slackfake.User{ID: "UFIN", Email: finance}, slackfake.User{ID: "UMEM", Email: member},
		slackfake.User{ID: "UOUT", Email: admin, Team: "T0OTHER"})
	w.holdAll(`approvers: ["group:finance", admin@example.com, member@example.com], someone_else: true`, "slack_approvers: true")
	call := w.hold(`{}`)
	w.slack.Await(slackfake.DirectTo("UFIN"), call.ApprovalURL)
	outcomes := map[string]string{}
	for _, event := range w.attempts(call.ApprovalID, 2) {
		outcomes[event.Delivery.Recipient] = event.Outcome
	}
	require.Equal(t, map[string]string{finance: "sent", admin: "failed"}, outcomes)
	require.Empty(t, w.slack.Messages(slackfake.DirectTo("UOUT")))

	w.admin.Approve(call.ApprovalID)
	w.slack.Await(slackfake.DirectTo("UFIN"), "Approved by")
}
