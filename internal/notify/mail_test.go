package notify_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/notify"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestTheTargetAndTheNamedApproversAreMailedOverTLS(t *testing.T) {
	for _, mode := range []string{"starttls", "implicit"} {
		t.Run(mode, func(t *testing.T) {
			var server mailpit
			w := start(t, server.in(t, mode))
			w.holdAll(`approvers: ["group:finance", Finance@example.com, member@example.com], someone_else: true, message: "<b>Check</b> it"`,
				"email: ops@example.com")
			call := w.hold(`{}`)
			var recipients []string
			for _, l := range server.letters(2) {
				recipients = append(recipients, l.To[0].Address)
				require.Equal(t, "helper needs approval for bank__pay", l.Subject)
				require.Contains(t, l.Text, "<b>Check</b> it")
				require.Contains(t, l.Text, call.ApprovalURL)
				require.Contains(t, l.HTML, "&lt;b&gt;Check&lt;/b&gt; it")
				require.Contains(t, l.HTML, `href="`+call.ApprovalURL+`"`)
			}
			require.ElementsMatch(t, []string{"ops@example.com", finance}, recipients)
			require.ElementsMatch(t, recipients, w.sql(`SELECT recipient FROM notices`))
		})
	}
}

func TestATitleWithLineBreaksAndMarkupStaysOneLineOfText(t *testing.T) {
	var server mailpit
	w := start(t, server.in(t, "starttls"))
	w.holdAll("", "")
	w.Apply(`workspace: {target: {slack_channel: COPS}}`)
	_, err := w.Gate.Ask(t.Context(), w.Policy.CallerByID(w.Workspace, w.key.ID), &gate.Question{
		Request: gate.Request{Server: "main", Tool: "Review\r\nBcc: other@example.com\r\n<!channel>"},
		Hold:    policy.Hold{Approvers: []string{finance}, Message: "made at run time"},
	})
	require.NoError(t, err)
	const title = "helper needs approval for Review Bcc: other@example.com <!channel>"
	l := server.letters(1)[0]
	require.Equal(t, title, l.Subject)
	require.Empty(t, l.Bcc)
	require.NotContains(t, l.Text+w.slack.Await("COPS", title).Text, "made at run time")
}

func TestOneTimeLinksAreMailedToTheirUsers(t *testing.T) {
	var server mailpit
	w := start(t, server.in(t, "starttls"))
	made := func(path, body string) rest.OneTimeLink {
		return servicetest.Decode[rest.OneTimeLink](w.admin.Post(path, body).Want(http.StatusOK))
	}
	invitation := made("/v1/invitations", `{"email": "new@example.com"}`)
	require.True(t, invitation.Mailed)
	l := server.letters(1)[0]
	require.Equal(t, "new@example.com You are invited to Holdpoint", l.To[0].Address+" "+l.Subject)
	require.Contains(t, l.Text, invitation.URL)

	w.SetPassword(member)
	reset := made("/v1/users/"+member+"/link", "")
	l = server.letters(2)[0]
	require.Equal(t, member+" Choose a new Holdpoint password", l.To[0].Address+" "+l.Subject)
	require.Contains(t, l.Text, reset.URL)

	refused := made("/v1/invitations", `{"email": "new@example.org"}`)
	require.False(t, refused.Mailed)
	require.Contains(t, refused.MailProblem, "refused the message")
	w.Anonymous().Get(strings.TrimPrefix(refused.URL, w.URL)).Want(http.StatusOK)
}

func TestMailThatCannotBeSentSaysWhy(t *testing.T) {
	var server mailpit
	w := start(t, server.in(t, "starttls"))
	w.holdAll("", "email: ops@example.org")
	require.Regexp(t, `refused the message with code 5\d\d. It will not be tried again`, w.attempts(w.hold(`{}`).ApprovalID, 1)[0].Message)

	w.holdAll("", "email: ops@example.com")
	for problem, change := range map[string]func(*service.Options){
		"certificate is not trusted": func(o *service.Options) { o.Notifications.SMTP.CAFile = "" },
		"sign-in with code 535":      func(o *service.Options) { o.Notifications.SMTP.Password = "wrong" },
		"could not be reached":       func(o *service.Options) { o.Notifications.SMTP.Port = freeAddress(t).Port },
		"does not offer the TLS": func(o *service.Options) {
			new(mailpit).in(t, "none")(o)
			o.Notifications.SMTP.TLS = "starttls"
		},
	} {
		replica := w.Replica(change)
		require.Contains(t, deliveries(w.admin.On(replica).Post("/v1/sources/bank/target/test", ""))[0].Problem, problem)
		replica.Stop()
	}
	require.Empty(t, server.letters(0))

	_, err := notify.NewMailer(notify.MailConfig{Host: "127.0.0.1"})
	require.ErrorContains(t, err, "--smtp-from")
}

func TestAReminderAndAnEscalationReachTheirPeople(t *testing.T) {
	var server mailpit
	w := start(t, server.in(t, "starttls"))
	w.holdAll(`approvers: [admin@example.com], remind_after: 1h, escalate: {after: 2h, approvers: ["group:finance"]}`, "")
	w.Session(finance).Decide(w.hold(`{"n": 1}`).ApprovalID, `{"decision": "approve"}`).Want(http.StatusForbidden)
	server.letters(1)

	w.holdAll(`approvers: [admin@example.com], remind_after: 1s, escalate: {after: 2s, approvers: ["group:finance"]}`, "slack_channel: COPS")
	call := w.hold(`{"n": 2}`)
	eventually(t, func() bool {
		return len(w.sql(`SELECT gate_id FROM notices WHERE gate_id = $1 AND status = 'sent' AND occasion <> 'waiting'
			AND (occasion, recipient) IN (('reminder', $2), ('reminder', 'COPS'), ('escalation', $3), ('escalation', 'COPS'))`,
			call.ApprovalID, admin, finance)) == 4
	})
	var mail []string
	for _, l := range server.letters(4) {
		mail = append(mail, l.To[0].Address+" "+l.Subject)
	}
	require.Contains(t, mail, admin+" Reminder: helper needs approval for bank__pay")
	require.Contains(t, mail, finance+" Escalated: helper needs approval for bank__pay")
	require.NotContains(t, mail, admin+" Escalated: helper needs approval for bank__pay")
	require.Len(t, w.admin.Journal("outcome=escalated"), 1)

	require.Equal(t, call.ApprovalID, w.Session(finance).Pending()[0].ID)
	w.Session(finance).Approve(call.ApprovalID)
	eventually(t, func() bool { return len(w.sql(`SELECT gate_id FROM notices WHERE slack_ts <> ''`)) == 0 })
	messages := w.slack.Messages("COPS")
	require.Len(t, messages, 3)
	for _, m := range messages {
		require.Empty(t, m.Buttons)
	}
}
