package service_test

import (
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/notify"
	"github.com/holdpoint/holdpoint/internal/notify/slackapp"
	"github.com/holdpoint/holdpoint/service"
)

func TestNotificationSettingsHaveTheirDocumentedNames(t *testing.T) {
	for _, name := range []string{"SMTP_PASSWORD", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"} {
		t.Setenv("HOLDPOINT_"+name, name)
	}
	var settings service.Notifications
	_, err := kong.Must(&settings, kong.DefaultEnvars("HOLDPOINT")).Parse([]string{
		"--smtp-host=host", "--smtp-port=25", "--smtp-from=from", "--smtp-username=name", "--smtp-ca-file=file", "--slack-api-url=url",
	})
	require.NoError(t, err)
	require.Equal(t, service.Notifications{
		SMTP:  notify.MailConfig{Host: "host", Port: 25, TLS: "starttls", CAFile: "file", Username: "name", Password: "SMTP_PASSWORD", From: "from"},
		Slack: slackapp.Config{BotToken: "SLACK_BOT_TOKEN", AppToken: "SLACK_APP_TOKEN", SigningSecret: "SLACK_SIGNING_SECRET", APIURL: "url"},
	}, settings)
}
