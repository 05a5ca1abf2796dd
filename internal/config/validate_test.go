package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/source"
)

const crm = `{name: crm, mcp: {url: "https://crm.example.com"}`

// problemsOf validates a file in which the source crm lists refund and search, and no other is reachable.
func problemsOf(t *testing.T, text string, senders config.Senders) string {
	t.Helper()
	world := config.NewWorld(parse(t, text).Docs()...)
	world.Senders = senders
	world.Tools["crm"] = []*source.Tool{
		{Name: "refund", InputSchema: []byte(`{"type":"object","properties":{"amount":{}}}`)}, {Name: "search"},
	}
	var lines []string
	for _, p := range world.Validate(world.Refs()...) {
		lines = append(lines, map[bool]string{true: "warning ", false: "error "}[p.Warning]+p.Field+": "+p.Message)
	}
	return strings.Join(lines, "\n")
}

func TestValidation(t *testing.T) {
	t.Parallel()
	onCRM := func(fields string) string { return "sources: [" + crm + ", " + fields + "}]" }
	onServer := func(fields string) string {
		return "sources: [" + crm + "}]\nservers: [{name: main, sources: [crm], " + fields + "}]"
	}
	for text, want := range map[string]string{
		`agents: [{name: a__b}]`:                                             `error name: "a__b" must be`,
		`agents: [{name: "a/b"}]`:                                            `error name: "a/b" must be`,
		`agents: [{level: full}]`:                                            "error name: is missing",
		`agents: [{name: a, level: readonly}]`:                               `error level: unknown value "readonly"; did you mean "read_only"?`,
		`agents: [{name: a, always_ask: [{tool: x}]}]`:                       "error always_ask[0]: needs both",
		`agents: [{name: a, callback: {secret: s}}]`:                         "error callback.url: must be an http",
		`users: [{email: "Admin <admin@example.com>"}]`:                      "error email:",
		`users: [{email: a@example.com, name: "a\nb"}]`:                      "error name: must be one line",
		`users: [{email: a@example.com, ceiling: all}]`:                      "error ceiling: unknown value",
		`users: [{email: a@example.com, groups: ["group:x"]}]`:               "error groups[0]:",
		`workspace: {max_pending_per_key: -1}`:                               "error max_pending_per_key:",
		`workspace: {target: {webhook: "http://example.com"}}`:               "error target.webhook: must be an https",
		`workspace: {target: {secret: s}}`:                                   "error target.webhook: is missing",
		`workspace: {target: {email: "a@example.com\nBcc: b@example.com"}}`:  "error target.email:",
		`workspace: {target: {email: a@example.com}}`:                        "warning target.email: the address is saved and nothing is being sent",
		`sources: [{name: a}]`:                                               "error : give exactly one of",
		`sources: [{name: a, mcp: {command: [x]}, auth: {per_user: oauth}}]`: "error mcp.credential_in: is missing",
		onCRM("owner: nobody@example.com"):                                   "error owner: there is no user",
		onCRM("capability: sandbx"):                                          `did you mean "sandbox"?`,
		onCRM("behaviours: {refnd: write}"):                                  `warning behaviours.refnd: "refnd" matches no tool; did you mean "refund"?`,
		onCRM("auth: {per_user: secret, client_id: x}"):                      "error auth.per_user: must be oauth",
		onCRM("rules: [{match: {tool: refnd}, actions: [{hold: {}}]}]"):      `error rules[0].match.tool: "refnd" matches no tool`,
		onCRM("rules: [{match: {when: 'args.'}, actions: [{deny: x}]}]"):     "error rules[0].match.when:",
		onCRM("rules: [{match: {agent: bot}, actions: [{deny: x}]}]"):        `warning rules[0].match.agent: "bot" matches no agent`,
		onCRM("rules: [{match: {tool: refund}, actions: [{require: [n]}]}]"): "warning rules[0].actions[0]: refund has no argument n",
		onCRM("rules: [{actions: [{hold: {approvers: ['group:x']}}]}]"):      "warning rules[0].actions[0].hold: nobody can decide",
		onServer("agent: bot"):                                               `error agent: there is no agent "bot"`,
		onServer("unprefixed: crn"):                                          `error unprefixed: must name one of the server's sources; did you mean "crm"?`,
		onServer("tools: [crm__serch]"):                                      `warning tools[0]: "crm__serch" matches no tool`,
		onServer("groups: [finance]"):                                        "warning groups[0]: no user is in",
		onServer("wait: 1h"):                                                 "error wait: may be at most 10m",

		onServer("tools: [search], rules: [{match: {tool: refund}, actions: [{deny: x}]}]"): "error rules[0].match.tool",
		onServer("") + "\nworkspace: {disabled_tools: [{source: crm, tool: refnd}]}":        `warning disabled_tools[0].tool: "refnd" matches no tool`,
		onServer("") + "\nworkspace: {disabled_tools: [{source: crn, tool: refund}]}":       `warning disabled_tools[0].source: "crn" matches no source`,
	} {
		require.Contains(t, problemsOf(t, text, config.Senders{}), want, text)
	}
	for _, text := range []string{
		`users: [{email: a@example.com, name: "می\u200cخواهم 👩\u200d🔬"}]`,
		`workspace: {target: {webhook: "http://127.0.0.1:9/hook"}}`,
		onCRM("rules: [{match: {tool: later}, optional: true, actions: [{deny: x}]}]"),
		`sources: [{name: down, mcp: {url: "https://down.example.com"}, rules: [{match: {tool: any}, actions: [{deny: x}]}]}]`,
	} {
		require.Empty(t, problemsOf(t, text, config.Senders{}), text)
	}
}

func TestNowhereToSend(t *testing.T) {
	t.Parallel()
	const (
		hook  = `target: {webhook: "https://hooks.example.com"}`
		email = `target: {email: a@example.com}`
		hold  = `rules: [{actions: [{hold: {}}]}]`
		named = `rules: [{actions: [{hold: {approvers: [a@example.com]}}]}]`
	)
	for _, c := range []struct {
		workspace, source, server string
		mail, want                bool
	}{
		{},
		{source: hold, want: true},
		{server: hold, want: true},
		{server: "on_pause: hold", want: true},
		{source: hold, server: hook},
		{source: hook, server: hold},
		{workspace: hook, source: hold, server: hold},
		{workspace: email, server: hold, want: true},
		{workspace: email, server: hold, mail: true},
		{server: named, want: true},
		{server: named, mail: true},
	} {
		text := "workspace: {" + c.workspace + "}\nsources: [" + crm + ", " + c.source + "}]\nservers: [{name: main, sources: [crm], " + c.server + "}]"
		require.Equal(t, c.want, strings.Contains(problemsOf(t, text, config.Senders{Mail: c.mail}), "nowhere to send"), "%+v", c)
	}
}
