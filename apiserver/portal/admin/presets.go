package admin

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/portal/bind"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/policy"
)

// preset starts a rule of one action, and has the form for such an action in any rule.
type preset struct {
	id, label, about string

	// name and match are what a new rule starts with.
	name  string
	match policy.Match

	is     func(*policy.Action) bool
	fields func(f *bind.Form, at string, a *policy.Action)
}

// featured is how many of the presets are offered first.
const featured = 6

var presets = []preset{
	{
		id: "hold", label: "Hold deletes for approval", about: "A person decides before the call runs.",
		name: "hold deletes", match: policy.Match{Behaviour: policy.BehaviourDelete},
		is: func(a *policy.Action) bool { return a.Hold != nil }, fields: holdFields,
	},
	{
		id: "set", label: "Always set an argument", about: "The tool gets your value, whatever the agent sent.", name: "set an argument",
		is:     func(a *policy.Action) bool { return len(a.Set) > 0 },
		fields: func(f *bind.Form, at string, a *policy.Action) { valueFields(f, at+"set", &a.Set) },
	},
	{
		id: "require", label: "Require an argument", about: "A call without it does not run.", name: "require an argument",
		is: func(a *policy.Action) bool { return len(a.Require) > 0 },
		fields: func(f *bind.Form, at string, a *policy.Action) {
			f.Lines(at+"require", "Arguments", &a.Require).Help(pathsHint).Like("reason")
			f.Toggle(at+"ask", "Ask the requester for what is missing, instead of refusing", &a.Ask)
		},
	},
	{
		id: "deny", label: "Block a tool with a message", about: "The agent is refused, and told why.", name: "block a tool",
		is: func(a *policy.Action) bool { return a.Deny != "" },
		fields: func(f *bind.Form, at string, a *policy.Action) {
			f.Text(at+"deny", "Message to the agent", &a.Deny).Like("Ask the finance team to do this.")
		},
	},
	pathsPreset("redact", "Redact a field from responses", "The agent sees that it is there, but not its value.", "redact a field",
		func(a *policy.Action) *[]string { return &a.Redact }),
	{
		id: "webhook", label: "Ask a webhook", about: "Your service allows, holds or denies each call.", name: "ask a webhook",
		is: func(a *policy.Action) bool { return a.Webhook != nil },
		fields: func(f *bind.Form, at string, a *policy.Action) {
			a.Webhook = cmp.Or(a.Webhook, new(policy.Webhook))
			f.Text(at+"webhook.url", "Address", &a.Webhook.URL).Help("It gets the call, with its arguments. Any failure denies the call.").Secret()
			f.Text(at+"webhook.secret", "Signing secret", &a.Webhook.Secret).Secret()
			f.Duration(at+"webhook.timeout", "Timeout", &a.Webhook.Timeout).Help("Such as 5s.")
		},
	},
	{
		id: "rate", label: "Limit the rate", name: "limit the rate",
		is: func(a *policy.Action) bool { return a.Limit != nil && a.Limit.Arg == "" },
		fields: func(f *bind.Form, at string, a *policy.Action) {
			a.Limit = cmp.Or(a.Limit, new(policy.Limit))
			f.Number(at+"limit.calls", "Calls", &a.Limit.Calls).Like("10")
			f.Duration(at+"limit.per", "Per", &a.Limit.Per).Like("1m")
			bind.Choice(f, at+"limit.by", "Counted for", &a.Limit.By, ui.Option{Label: "Each key"},
				ui.Option{Value: "user", Label: "Each user"}, ui.Option{Value: "agent", Label: "Each agent"}, ui.Option{Value: "all", Label: "Everyone together"})
		},
	},
	{
		id: "bound", label: "Bound a number", name: "bound a number",
		is: func(a *policy.Action) bool { return a.Limit != nil && a.Limit.Arg != "" },
		fields: func(f *bind.Form, at string, a *policy.Action) {
			a.Limit = cmp.Or(a.Limit, new(policy.Limit))
			f.Text(at+"limit.arg", "Argument", &a.Limit.Arg).Like("amount").Mono()
			f.Value(at+"limit.min", "At least", &a.Limit.Min)
			f.Value(at+"limit.max", "At most", &a.Limit.Max)
		},
	},
	{
		id: "default", label: "Fill in a missing argument", name: "fill in an argument",
		is:     func(a *policy.Action) bool { return len(a.Default) > 0 },
		fields: func(f *bind.Form, at string, a *policy.Action) { valueFields(f, at+"default", &a.Default) },
	},
	pathsPreset("drop", "Drop fields from responses", "", "drop fields", func(a *policy.Action) *[]string { return &a.Drop }),
	pathsPreset("pick", "Keep only some fields", "", "keep some fields", func(a *policy.Action) *[]string { return &a.Pick }),
	{
		id: "truncate", label: "Cut long responses", name: "cut long responses",
		is: func(a *policy.Action) bool { return a.Truncate != 0 },
		fields: func(f *bind.Form, at string, a *policy.Action) {
			f.Number(at+"truncate", "Bytes to keep", &a.Truncate).Like("20000")
		},
	},
}

const pathsHint = "One a line. A path is dotted, with * for any key or index."

func pathsPreset(id, label, about, name string, paths func(*policy.Action) *[]string) preset {
	return preset{
		id: id, label: label, about: about, name: name,
		is: func(a *policy.Action) bool { return len(*paths(a)) > 0 },
		fields: func(f *bind.Form, at string, a *policy.Action) {
			f.Lines(at+id, "Fields", paths(a)).Help(pathsHint).Like("card.number")
		},
	}
}

// start returns the preset's rule, under a name that none of the others has.
func (p *preset) start(others []policy.Rule) policy.Rule {
	taken := map[string]bool{}
	for _, rule := range others {
		taken[rule.Name] = true
	}
	name := p.name
	for n := 2; taken[name]; n++ {
		name = p.name + " " + strconv.Itoa(n)
	}
	return policy.Rule{Name: name, Match: p.match, Actions: make([]policy.Action, 1)}
}

func holdFields(f *bind.Form, at string, a *policy.Action) {
	a.Hold, at = cmp.Or(a.Hold, new(policy.Hold)), at+"hold."
	hold, escalate := a.Hold, cmp.Or(a.Hold.Escalate, new(policy.Escalate))
	f.Lines(at+"approvers", "Approvers", &hold.Approvers).Like("group:finance").
		Help("Email addresses or group:name, one a line. With none, the owner, an admin or the requester decides.")
	f.Toggle(at+"someone_else", "Somebody other than the requester must approve", &hold.SomeoneElse)
	f.Text(at+"message", "Message to the approver", &hold.Message)
	f.Folded("More about the hold")
	f.Number(at+"quorum", "Approvals needed", &hold.Quorum).Like("1")
	f.Duration(at+"expires", "Lapses after", &hold.Expires).Like("24h")
	bind.Checks(f, at+"decide_from", "Decided from", &hold.DecideFrom, policy.ChannelPortal, policy.ChannelAPI, policy.ChannelSlack).
		Help("With none chosen, the portal only.")
	f.Text(at+"link", "Link for the approver", &hold.Link).Help("{name} stands for an argument.").Like("https://git.example.com/pull/{number}").Mono()
	f.Duration(at+"remind_after", "Remind after", &hold.RemindAfter)
	f.Duration(at+"escalate.after", "Escalate after", &escalate.After)
	f.Lines(at+"escalate.approvers", "Escalate to", &escalate.Approvers).Help("They can decide too from then on. One a line.")
	f.Then(func() {
		if hold.Escalate = escalate; escalate.After == 0 && len(escalate.Approvers) == 0 {
			hold.Escalate = nil
		}
	})
}

// valueFields has a pair of fields for each argument that is set, or for a first one.
func valueFields(f *bind.Form, at string, values *map[string]jsontext.Value) {
	paths := slices.Sorted(maps.Keys(*values))
	if len(paths) == 0 {
		paths = []string{""}
	}
	typed := make([]jsontext.Value, len(paths))
	for i, path := range paths {
		typed[i] = (*values)[path]
		f.Text(at+"-path-"+strconv.Itoa(i), "Argument", &paths[i]).Like("dry_run").Mono()
		f.Value(at+"-value-"+strconv.Itoa(i), "Value", &typed[i]).Help(`Text, or JSON such as 5, true or "5".`)
	}
	f.Then(func() {
		*values = map[string]jsontext.Value{}
		for i, path := range paths {
			if typed[i] == nil {
				typed[i] = jsontext.Value(`""`)
			}
			if path != "" {
				(*values)[path] = typed[i]
			}
		}
	})
}

// ruleForm is the form of the rule at an index. A new rule's one action is that of its preset.
func (v *visit) ruleForm(index int, rule *policy.Rule, fresh *preset) *bind.Form {
	f, at, match := new(bind.Form), rulePath(index)+".", &rule.Match
	f.Section("Which calls", "Every field that you fill in must match.")
	f.Text(at+"name", "Rule name", &rule.Name)
	f.Text(at+"match.tool", "Tool", &match.Tool).Help("Without its source’s prefix, with * as a wildcard.").Like("Any").Mono().With("list", "tools")
	bind.Choice(f, at+"match.behaviour", "Behaviour", &match.Behaviour, behaviours("Any")...)
	f.Text(at+"match.when", "Only when", &match.When).Help("A CEL condition over args and caller, such as args.amount > 100.").Mono()
	f.Folded("Narrow it further")
	if v.ref.Kind == config.KindServer || match.Source != "" {
		f.Text(at+"match.source", "Source", &match.Source).Like("Any").Mono()
	}
	bind.Choice(f, at+"match.agent", "Agent", &match.Agent, optional("Any", v.agentNames())...)
	f.Text(at+"match.method", "HTTP method", &match.Method).Like("Any").Mono()
	f.Text(at+"match.path", "HTTP path", &match.Path).Like("Any").Mono()
	f.Toggle(at+"optional", "Keep the rule even if it matches no tool yet", &rule.Optional)
	for i := range rule.Actions {
		for _, p := range presets {
			if action := &rule.Actions[i]; fresh != nil && fresh.id == p.id || fresh == nil && p.is(action) {
				f.Section(cmp.Or(map[string]string{"hold": "Hold for approval"}[p.id], p.label), p.about)
				p.fields(f, at+"actions["+strconv.Itoa(i)+"].", action)
			}
		}
	}
	return f
}

func rulePath(index int) string { return "rules[" + strconv.Itoa(index) + "]" }
