package admin

import (
	"maps"
	"slices"
	"strconv"

	"github.com/holdpoint/holdpoint/apiserver/portal/activity"
	"github.com/holdpoint/holdpoint/apiserver/portal/bind"
	"github.com/holdpoint/holdpoint/apiserver/portal/settings"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

var levels = []ui.Option{
	{Value: string(policy.LevelSupervised), Label: "Supervised: asks before it acts"},
	{Value: string(policy.LevelReadOnly), Label: "Read only: never acts"},
	{Value: string(policy.LevelFull), Label: "Full: acts without asking"},
}

func agents(v *visit) error {
	if v.gin.Query("add") != "" {
		doc, f := new(config.Agent), new(bind.Form)
		f.Text("name", "Name", &doc.Name).Help("Approvers see it on every card. It cannot be changed later.").Like("support").Mono()
		levelField(f, doc)
		if v.save(&manage.Item{Doc: doc}, f, "") {
			return nil
		}
		return v.show("Add an agent", v.addPage("Add an agent", "A name with an autonomy level. Every key belongs to one.", f))
	}
	items, err := v.Manage.List(v.ctx, v.person, config.KindAgent)
	if err != nil {
		return err
	}
	return v.show("Agents", v.agentList(len(items), search(v, items, nameOf)))
}

func levelField(f *bind.Form, doc *config.Agent) {
	level := doc.Policy().Level
	bind.Choice(f, "level", "Level", &level, levels...).Help("Tools in the read tier run at every level, and rules apply at every level.")
	f.Then(func() {
		if level != doc.Policy().Level {
			doc.Level = level
		}
	})
}

func toolsField(f *bind.Form, name, label, hint string, tools *[]policy.ToolRef) {
	bind.Parsed(f, name, label, tools, settings.FormatTools, settings.ParseTools).
		Help(hint + " One a line: the source, a space and the tool, with * as a wildcard.").Like("files move_file")
}

func agentAutonomy(v *visit) error {
	item, err := v.Manage.Get(v.ctx, v.person, v.ref)
	if err != nil {
		return err
	}
	doc, f := item.Doc.(*config.Agent), new(bind.Form)
	page := &agentPage{visit: v, saved: *doc, fields: f}
	f.Section("Autonomy", "")
	levelField(f, doc)
	toolsField(f, "always_ask", "Always ask", "These wait for a person at any level.", &doc.AlwaysAsk)
	toolsField(f, "auto_approve", "Auto-approve seeds",
		"These run unasked for a user who has not answered yet. A first answer copies them, so later edits do not reach that user.", &doc.AutoApprove)
	f.Duration("approval_expires", "An unanswered call lapses after", &doc.ApprovalExpires).Like("10m")
	v.modelFields(f, doc)
	f.Folded("Callback")
	f.Text("callback.url", "Callback address", &doc.Callback.URL).Help("Told when a held call ends, so that the agent’s host need not poll.").Mono()
	f.Text("callback.secret", "Signing secret", &doc.Callback.Secret).Secret()
	if v.save(item, f, "") || v.remove() || v.freeze() ||
		v.pressed() == "revoke" && v.done(v.Gates.Revoke(v.ctx, v.person, v.form.Get("id")), v.here(), "Revoked.") {
		return nil
	}
	standing, err := v.Gates.Standing(v.ctx, v.person, doc.Name)
	if err != nil {
		return err
	}
	page.standing = search(v, standing, func(s *gate.Standing) string { return s.User + " " + s.Source + " " + s.Tool })
	if v.admin() {
		page.tested = v.sendTest()
		if page.failing, err = v.Notify.Failing(v.ctx, v.person, v.ref); err != nil {
			return err
		}
		if page.advice, err = v.warnings(false); err != nil {
			return err
		}
	}
	return v.show(v.ref.Name, page.render())
}

func (v *visit) modelFields(f *bind.Form, doc *config.Agent) {
	f.Folded("Model, for turns that Holdpoint runs")
	bind.Choice(f, "server", "Server", &doc.Server, optional("None", slices.Sorted(maps.Keys(v.workspace.Servers)))...).Help("Where its turns find their tools.")
	f.Text("model.url", "Model address", &doc.Model.URL).Help("An OpenAI-compatible endpoint, up to /chat/completions.").Like("https://models.example.com/v1").Mono()
	f.Text("model.name", "Model name", &doc.Model.Name).Mono()
	f.Text("model.api_key", "API key", &doc.Model.APIKey).Secret()
	f.Area("instructions", "Instructions", &doc.Instructions)
	f.Number("max_steps", "Most steps in one turn", &doc.MaxSteps).Like(strconv.Itoa(config.DefaultSteps))
}

func agentAudit(v *visit) error {
	if _, err := v.Manage.Get(v.ctx, v.person, v.ref); err != nil {
		return err
	}
	filter := store.JournalFilter{Agent: v.ref.Name}
	table, err := v.Activity.Table(v.gin, filter)
	if err != nil {
		return err
	}
	v.page.Assets = slices.Concat(assets, activity.Assets)
	return v.show(v.ref.Name+": audit", v.auditPage(table, activity.ExportPath(filter)))
}
