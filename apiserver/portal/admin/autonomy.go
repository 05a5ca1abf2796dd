package admin

import (
	"github.com/holdpoint/holdpoint/apiserver/portal/bind"
	"github.com/holdpoint/holdpoint/internal/config"
)

func autonomy(v *visit) error {
	item, err := v.managed()
	if err != nil {
		return err
	}
	doc, f := item.Doc.(*config.Workspace), new(bind.Form)
	enforced := doc.Enforced()
	f.Section("Enforcement", "")
	f.Toggle("enforcement", "Enforce autonomy levels", &enforced).
		Help("When this is off, levels and always-ask lists stop nothing, and Activity records what they would have said. Rules and disabled tools still apply.")
	f.Then(func() {
		if enforced != doc.Enforced() {
			doc.Enforcement = &enforced
		}
	})
	toolsField(f, "disabled_tools", "Disabled tools", "Denied to everyone, even once approved.", &doc.DisabledTools)

	f.Section("Deciding", "")
	f.Toggle("someone_else", "Somebody else must approve", &doc.SomeoneElse).Help("Nobody approves their own call, and no rule can undo that.")
	f.Toggle("slack_decides", "Allow deciding from Slack", &doc.SlackDecides).Help("For calls that an autonomy level holds. A rule’s hold says so for itself.")
	f.Number("max_pending_per_key", "Calls that one key may have waiting", &doc.MaxPendingPerKey).Help("Further ones are denied.").Like("1000")

	f.Section("Records", "")
	f.Duration("gate_retention", "Keep held calls for", &doc.GateRetention).Help("With their arguments and results, counted from when they end.").Like("30d")
	f.Duration("journal_retention", "Keep Activity for", &doc.JournalRetention).Help("Such as 365d. Leave it empty to keep it for good.")
	f.Toggle("keep_arguments", "Keep the arguments of every call", &doc.KeepArguments).Help("They are encrypted, and let a replay judge rules that read arguments.")
	if v.save(item, f, "") || v.freeze() {
		return nil
	}
	reach, err := v.reachOf(v.ref)
	if err != nil {
		return err
	}
	warnings, err := v.warnings(false)
	if err != nil {
		return err
	}
	return v.show("Autonomy", v.autonomyPage(f, doc.Frozen, doc.Target.Sends(), reach, warnings))
}
