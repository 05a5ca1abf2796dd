package admin

import (
	"github.com/holdpoint/holdpoint/apiserver/portal/bind"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/notify"
)

// reach is whether anybody hears of a thing's held calls.
type reach struct {
	path    string
	nowhere bool
	failing []notify.Delivery
}

func (v *visit) reachOf(ref config.Ref) (reach, error) {
	failing, err := v.Notify.Failing(v.ctx, v.person, ref)
	return reach{pathOf(ref) + "/target", v.Manage.NowhereToSend(v.person.Workspace, ref), failing}, err
}

// sendTest sends a test to the thing's saved target or callback, if its button was pressed.
func (v *visit) sendTest() []notify.Delivery {
	if v.pressed() != "test" {
		return nil
	}
	deliveries, err := v.Notify.Test(v.ctx, v.person, v.ref)
	v.problem = v.page.Refuse(v.gin, err)
	return deliveries
}

func target(v *visit) error {
	item, err := v.managed()
	if err != nil {
		return err
	}
	var t *config.Target
	lead := "Who is told that a call is waiting. The note has a link, and never the call’s arguments."
	switch doc := item.Doc.(type) {
	case *config.Source:
		t = &doc.Target
	case *config.Server:
		t = &doc.Target
	case *config.Workspace:
		t, lead = &doc.Target, "Who is told about a waiting call whose source and server have no target of their own."
	}
	saved, f := t.Sends(), new(bind.Form)
	f.Section("Target", lead)
	f.Text("target.webhook", "Webhook", &t.Webhook).Help("A Slack incoming webhook, or any https address.").Like("https://hooks.slack.com/services/…").Secret()
	f.Text("target.email", "Email", &t.Email).Like("approvals@example.com")
	f.Text("target.slack_channel", "Slack channel", &t.SlackChannel).Help("Where the Slack app posts.")
	f.Toggle("target.slack_approvers", "Have the Slack app write to each approver", &t.SlackApprovers)
	f.Folded("Webhook options")
	bind.Choice(f, "target.format", "Format", &t.Format, ui.Option{Label: "By the address"},
		ui.Option{Value: string(config.FormatSlack), Label: "Slack"}, ui.Option{Value: string(config.FormatJSON), Label: "JSON"})
	f.Text("target.secret", "Signing secret", &t.Secret).Help("Signs JSON notes, as Standard Webhooks.").Secret()
	if v.save(item, f, "/target") {
		return nil
	}
	tested := v.sendTest()
	reach, err := v.reachOf(v.ref)
	if err != nil {
		return err
	}
	warnings, err := v.warnings(true)
	if err != nil {
		return err
	}
	return v.show("Target", v.targetPage(f, saved, warnings, tested, reach.failing))
}
