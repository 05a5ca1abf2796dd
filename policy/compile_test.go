package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/policy"
)

func TestCompileNamesEveryFault(t *testing.T) {
	t.Parallel()
	faults := [][2]string{
		{`{name: a}`, `0.actions: a rule needs`},
		{`{name: a, actions: [{deny: x}]}`, `1.name: another rule`},
		{`{match: {behaviour: remove}, actions: [{deny: x}]}`, `match.behaviour: "remove"`},
		{`{match: {method: FETCH}, actions: [{deny: x}]}`, `match.method`},
		{`{match: {when: "args.a >"}, actions: [{deny: x}]}`, `match.when: Syntax error`},
		{`{match: {when: "arg.a > 1"}, actions: [{deny: x}]}`, `undeclared reference to 'arg'`},
		{`{match: {when: "caller.mail == 'a'"}, actions: [{deny: x}]}`, `did you mean 'caller.email'`},
		{`{match: {when: "caller.role == 1"}, actions: [{deny: x}]}`, `no matching overload`},
		{`{match: {when: "1 + 1"}, actions: [{deny: x}]}`, `not true or false`},
		{`{match: {when: "args.a.matches('(')"}, actions: [{deny: x}]}`, `match.when`},
		{`{match: {when: "args.a.matches(args.b)"}, actions: [{deny: x}]}`, `takes a literal`},
		{`{match: {when: "args.a.replace('', args.a) == ''"}, actions: [{deny: x}]}`, `replace cannot be used`},
		{`{actions: [{hold: null}]}`, `actions.0: this action is empty`},
		{`{actions: [{deny: x, hold: {}}]}`, `has deny and hold`},
		{`{actions: [{set: {"a..b": 1}}]}`, `set.a..b: a path is`},
		{`{actions: [{redact: [a, "$.b"]}]}`, `redact.1: a path is`},
		{`{actions: [{drop: ["a[*].b"]}]}`, `drop.0: a path is`},
		{`{actions: [{require: ["a.*"], ask: true}]}`, `actions.0.ask`},
		{`{actions: [{limit: {calls: 1}}]}`, `limit.per`},
		{`{actions: [{limit: {calls: 1, per: 1m, by: ip}}]}`, `limit.by`},
		{`{actions: [{limit: {max: 1}}]}`, `need arg`},
		{`{actions: [{limit: {arg: a}}]}`, `needs min, max or both`},
		{`{actions: [{limit: {arg: a, max: "5"}}]}`, `limit.max: max must be a number`},
		{`{actions: [{limit: {arg: a, min: 2, max: 1}}]}`, `min is above max`},
		{`{actions: [{hold: {approvers: [finance]}}]}`, `hold.approvers.0`},
		{`{actions: [{hold: {quorum: -1}}]}`, `hold.quorum`},
		{`{actions: [{hold: {decide_from: [data_dir]}}]}`, `hold.decide_from.0`},
		{`{actions: [{hold: {expires: 1h, remind_after: 2h}}]}`, `hold.remind_after`},
		{`{actions: [{hold: {escalate: {after: 1h}}}]}`, `hold.escalate.approvers`},
		{`{actions: [{hold: {link: "https://{host}/a"}}]}`, `fixed host`},
		{`{actions: [{hold: {link: "https://example.com{rest}"}}]}`, `fixed host`},
		{`{actions: [{hold: {link: "javascript:{a}"}}]}`, `hold.link`},
		{`{actions: [{webhook: {url: "ftp://s3cret"}}]}`, `webhook.url`},
		{`{actions: [{truncate: -1}]}`, `actions.0.truncate`},
	}
	var rules []policy.Rule
	for _, fault := range faults {
		rules = append(rules, fromYAML[policy.Rule](t, fault[0]))
	}
	_, err := policy.Compile(rules)
	var problems policy.Problems
	require.ErrorAs(t, err, &problems)
	require.Len(t, problems, len(faults))
	require.NotContains(t, err.Error(), "s3cret")
	for i, fault := range faults {
		require.Equal(t, i, problems[i].Rule)
		require.Contains(t, problems[i:i+1].Error(), fault[1])
	}
}

func TestSentences(t *testing.T) {
	t.Parallel()
	for rule, want := range map[string]string{
		`{match: {behaviour: delete}, actions: [{hold: {}}]}`: "When any delete tool is called, hold it for approval by the owner, an admin or the requester.",
		`{match: {tool: refund, when: "args.n > 1"}, actions: [{hold: {approvers: ["group:finance"], quorum: 2, someone_else: true, expires: 2h}}]}`: "When refund is called and args.n > 1, hold it for 2 approvals by group:finance (never the requester) within 2h.",
		`{match: {tool: "get*", source: crm, agent: sales}, actions: [{redact: [a, b]}, {truncate: 9}]}`:                                             "When any tool named get* from crm is called by the agent sales, redact a and b in the result, then cut the result to 9 bytes.",
		`{match: {method: post, path: /a}, actions: [{set: {api_key: abc, n: 1}}, {require: [a]}]}`:                                                  `When any tool at POST /a is called, set api_key to "[hidden]" and n to 1, then require a.`,
		`{actions: [{limit: {calls: 1, per: 90s}}, {limit: {arg: n, max: 5}}, {deny: Closed}]}`:                                                      `When any tool is called, allow at most 1 call per 90s for each key, then require n to be at most 5, then refuse with "Closed".`,
		`{actions: [{webhook: {url: "https://u:p@risk.example.com/s3cret", secret: s}}, {drop: [a]}, {pick: [b]}]}`:                                  "When any tool is called, ask the webhook at risk.example.com, then drop a from the result, then keep only b of the result.",
	} {
		require.Equal(t, want, fromYAML[policy.Rule](t, rule).Sentence())
	}
}

func TestLint(t *testing.T) {
	t.Parallel()
	known := policy.Known{
		Users: []*policy.User{
			{Email: "admin@example.com", Role: policy.RoleAdmin},
			{Email: "finance@example.com", Role: policy.RoleMember, Groups: []string{"finance"}},
		},
		Sources: []policy.KnownSource{{Name: "billing", Tools: []*policy.Tool{
			{Name: "refund", Schema: schema(t, `{"properties":{"amount":{},"meta":{"type":"object"},"lines":{"items":{"properties":{"sku":{}}}}}}`)},
			{Name: "list"},
		}}},
	}
	for _, c := range []struct{ rules, err, warning string }{
		{`{match: {tool: refund, when: "args.amount > 1 && has(args.meta.x)"}, actions: [{require: ["lines.*.sku"]}, {hold: {}}]}`, "", ""},
		{`{match: {tool: refnud}, actions: [{hold: {}}]}`, `did you mean "refund"`, ""},
		{`{match: {tool: billing__refund}, actions: [{deny: x}]}`, "leave out the source prefix", ""},
		{`{match: {tool: later}, actions: [{deny: x, optional: true}]}, {match: {tool: later}, optional: true, actions: [{hold: {}}]}`, "", ""},
		{`{match: {tool: later}, actions: [{redact: [a]}]}`, "", "matches no tool"},
		{`{name: all, actions: [{deny: x}]}, {match: {tool: list}, actions: [{hold: {}}]}`, "", `rules.1: this rule is never reached: "all"`},
		{`{match: {tool: list}, actions: [{deny: x}]}, {actions: [{hold: {}}]}`, "", ""},
		{`{name: ask, actions: [{hold: {}}]}, {match: {tool: list}, actions: [{deny: x}]}`, "", `rules.1.actions.0: the hold in "ask" comes first`},
		{`{match: {tool: refund}, actions: [{hold: {}}, {limit: {arg: amount, max: 5}}]}`, "", "a call to refund that this then refuses"},
		{`{actions: [{hold: {}}]}, {match: {tool: refund}, actions: [{require: [amount]}]}`, "", "comes first"},
		{`{match: {tool: refund}, actions: [{hold: {}}]}, {match: {tool: list}, actions: [{deny: x}]}`, "", ""},
		{`{match: {agent: a}, actions: [{hold: {}}]}, {match: {agent: b}, actions: [{deny: x}]}`, "", ""},
		{`{actions: [{limit: {arg: count, max: 5}}]}`, "", "count is missing from 1 of the 2 matching tools, such as refund"},
		{`{actions: [{require: [count]}]}`, "", "their calls are denied"},
		{`{match: {when: "has(args.count)"}, actions: [{limit: {arg: count, max: 5}}]}`, "", ""},
		{`{actions: [{deny: x}, {hold: {}}]}`, "", "actions.1: this action is never reached"},
		{`{match: {tool: refund, when: "args.amuont.a > 1"}, actions: [{hold: {}}]}`, "", "refund has no argument amuont"},
		{`{match: {tool: refund}, actions: [{require: ["lines.*.id"]}]}`, "", "no argument lines.*.id"},
		{`{actions: [{hold: {approvers: ["group:legal"]}}]}`, "", "group:legal names no user\nrules.0.actions.0.hold: nobody can decide"},
		{`{actions: [{hold: {approvers: ["group:finance", FINANCE@example.com], quorum: 2}}]}`, "", "only 1 can be given"},
		{`{actions: [{hold: {approvers: ["group:finance"], someone_else: true}}]}`, "", "is the requester"},
	} {
		errs, warnings := policy.Lint(compile(t, "["+c.rules+"]"), known)
		for _, pair := range [][2]string{{errs.Error(), c.err}, {warnings.Error(), c.warning}} {
			require.Contains(t, pair[0], pair[1], c.rules)
			require.Equal(t, pair[1] == "", pair[0] == "", "%s: %s", c.rules, pair[0])
			require.Equal(t, strings.Count(pair[1], "\n"), strings.Count(pair[0], "\n"), pair[0])
		}
	}
	known.Sources = append(known.Sources, policy.KnownSource{Name: "down", Unreachable: true})
	errs, _ := policy.Lint(compile(t, `[{match: {tool: later}, actions: [{deny: x}]}]`), known)
	require.Empty(t, errs)
}

func TestDurations(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "10m": 10 * time.Minute, "24h": 24 * time.Hour, "30d": 720 * time.Hour, "500ms": time.Second / 2} {
		d, err := policy.ParseDuration(text)
		require.NoError(t, err)
		require.Equal(t, want, d.Std())
		require.Equal(t, text, d.String())
	}
	d, err := policy.ParseDuration("1d12h")
	require.NoError(t, err)
	require.Equal(t, "36h", d.String())
	for _, text := range []string{"", "10", "-1s", "d", "1.5d", "1d-1h", "65000d", "soon"} {
		_, err := policy.ParseDuration(text)
		require.Error(t, err, text)
	}
}
