package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/policy"
)

func approved(decisions ...policy.Decision) policy.Facts {
	facts := policy.Facts{Approved: true}
	for _, d := range decisions {
		facts.Answered = append(facts.Answered, d.Pause.Fingerprint)
	}
	return facts
}

func TestApprovalSkipsOnlyTheHoldThatWasAnswered(t *testing.T) {
	t.Parallel()
	call := ruled(t, `[{name: a, actions: [{hold: {}}]}]`, `{}`)
	call.Agent.Level, call.Door = policy.LevelSupervised, policy.DoorMCP
	call.Server.Rules = compile(t, `[{name: a, actions: [{hold: {}}]}]`)

	first := policy.Evaluate(call, policy.Facts{})
	require.Equal(t, "source@example.com", first.Pause.Owner)
	require.Equal(t, policy.Hold{Quorum: 1, Expires: policy.Duration(24 * time.Hour), DecideFrom: []policy.Channel{"portal"}}, first.Pause.Hold)
	require.Equal(t, []policy.Scope{"once"}, first.Pause.Scopes)
	second := policy.Evaluate(call, approved(first))
	require.Equal(t, "server@example.com", second.Pause.Owner)
	both := approved(first, second)
	require.Equal(t, "allow approved", outcome(policy.Evaluate(call, both)), "the approval also answers the autonomy pause")

	for rules, want := range map[string]string{
		`[{name: new, actions: [{redact: [x]}]}, {name: a, actions: [{hold: {quorum: 1}}]}]`: "allow approved",
		`[{name: a, actions: [{hold: {quorum: 2}}]}]`:                                        "hold rule_hold",
		`[{name: a, actions: [{hold: {}}, {hold: {}}]}]`:                                     "hold rule_hold",
		`[{name: a, actions: [{hold: {}}]}, {actions: [{deny: x}]}]`:                         "deny rule_denied",
	} {
		call.Source.Rules = compile(t, rules)
		require.Equal(t, want, outcome(policy.Evaluate(call, both)), rules)
	}
	call.Agent.Level = policy.LevelReadOnly
	require.Equal(t, "deny read_only", outcome(policy.Evaluate(call, both)))
}

func TestPassHoldsFindsWhatWouldRefuseAnEdit(t *testing.T) {
	t.Parallel()
	call := ruled(t, `[{actions: [{hold: {}}, {hold: {quorum: 2}}, {limit: {arg: n, max: 5}}]}]`, `{"n":6}`)
	require.Equal(t, "hold rule_hold", outcome(policy.Evaluate(call, policy.Facts{})))
	require.Equal(t, "deny limit_exceeded", outcome(policy.Evaluate(call, policy.Facts{PassHolds: true})))
}

func TestAutonomyPauses(t *testing.T) {
	t.Parallel()
	call := newCall()
	pause := policy.Evaluate(call, policy.Facts{}).Pause
	require.Equal(t, []policy.Scope{"once", "always"}, pause.Scopes)
	require.Equal(t, 10*time.Minute, pause.Hold.Expires.Std())

	call.ThreadID, call.Agent.ApprovalExpires = "t", policy.Duration(time.Hour)
	pause = policy.Evaluate(call, policy.Facts{}).Pause
	require.Equal(t, []policy.Scope{"once", "thread", "always"}, pause.Scopes)
	require.Equal(t, time.Hour, pause.Hold.Expires.Std())

	call.Agent.AlwaysAsk = []policy.ToolRef{{Source: "billing", Tool: "refund"}}
	pause = policy.Evaluate(call, policy.Facts{}).Pause
	require.Equal(t, []policy.Scope{"once"}, pause.Scopes)
	stored, err := json.Marshal(pause)
	require.NoError(t, err)
	require.Equal(t, *pause, fromYAML[policy.Pause](t, string(stored)))
}

func TestRates(t *testing.T) {
	t.Parallel()
	for by, subject := range map[string]string{"key": "key:key_1", "user": "user:usr_1", "agent": "agent:support", "all": "all"} {
		rule := `{name: slow, actions: [{limit: {calls: 2, per: 1m, by: ` + by + `}}]}`
		call := ruled(t, "["+rule+"]", `{}`)
		asked := policy.Evaluate(call, policy.Facts{})
		require.Equal(t, policy.Deny, asked.Verdict)
		rate := asked.Need.Rate
		require.Equal(t, policy.Rate{ID: rate.ID, Subject: subject, Calls: 2, Per: time.Minute}, *rate)

		call.Source.Rules = compile(t, `[{actions: [{redact: [x]}]}, `+rule+`, {actions: [{set: {a: 1}}]}]`)
		require.Equal(t, "allow full_autonomy", outcome(policy.Evaluate(call, policy.Facts{Rates: map[string]bool{rate.ID: true}})))
		require.Equal(t, "deny limit_exceeded", outcome(policy.Evaluate(call, policy.Facts{Rates: map[string]bool{rate.ID: false}})))

		offline := policy.Evaluate(call, policy.Facts{Offline: true})
		require.Equal(t, "allow full_autonomy", outcome(offline))
		require.Equal(t, []policy.Origin{{On: "source", Name: "billing", Rule: "slow"}}, offline.Assumed)
	}
}

// converse answers each webhook with reply, and returns the decision and the arguments that the webhooks saw.
func converse(call *policy.Call, facts policy.Facts, reply policy.WebhookReply) (policy.Decision, []string) {
	var seen []string
	facts.Webhooks = map[string]policy.WebhookReply{}
	for {
		d := policy.Evaluate(call, facts)
		if d.Need == nil {
			return d, seen
		}
		facts.Webhooks[d.Need.Webhook.ID], seen = reply, append(seen, string(d.Need.Webhook.Arguments))
	}
}

func TestWebhooks(t *testing.T) {
	t.Parallel()
	call := ruled(t, `[{actions: [{webhook: {url: "https://risk.example.com/s3cret"}}]}]`, `{"env":"test"}`)
	require.Equal(t, 5*time.Second, policy.Evaluate(call, policy.Facts{}).Need.Webhook.Webhook.Timeout.Std())
	for verdict, want := range map[policy.Verdict]string{
		"allow": "allow full_autonomy", "hold": "hold rule_hold", "deny": "deny webhook_denied", "": "deny webhook_denied", "ALLOW": "deny webhook_denied",
	} {
		d, seen := converse(call, policy.Facts{Trace: true}, policy.WebhookReply{Decision: verdict, Message: "echo 4111"})
		require.Equal(t, want, outcome(d))
		require.Len(t, seen, 1)
		require.NotRegexp(t, "4111|s3cret", fmt.Sprint(d.Message, d.Trace))
	}

	call.Server.Rules = compile(t, `[{actions: [{set: {env: prod}}]}]`)
	held, _ := converse(call, policy.Facts{}, policy.WebhookReply{Decision: policy.Held})
	again, seen := converse(call, approved(held), policy.WebhookReply{Decision: policy.Held})
	require.Equal(t, "allow approved", outcome(again))
	require.Equal(t, []string{`{"env":"test"}`, `{"env":"prod"}`}, seen, "the webhook sees what will be sent")
	require.Equal(t, []string{"env"}, again.Changed)
	refused, _ := converse(call, approved(held), policy.WebhookReply{Decision: policy.Deny, Message: "too late"})
	require.Equal(t, "deny webhook_denied", outcome(refused))
	require.Equal(t, "too late", refused.Detail)
}

func TestAskOpensAForm(t *testing.T) {
	t.Parallel()
	call := ruled(t, `[{actions: [{require: [id, order.count, why], ask: true}, {limit: {arg: order.count, max: 5}}]}]`, `{"id":10.10}`)
	call.Tool.Schema = schema(t, `{"required":["why"],"properties":{"order":{"properties":{"count":{"type":"integer","minimum":1}}}}}`)
	d := policy.Evaluate(call, policy.Facts{})
	require.Equal(t, "hold missing_argument", outcome(d))
	require.Equal(t, policy.CauseForm, d.Pause.Cause)
	require.Equal(t, 15*time.Minute, d.Pause.Hold.Expires.Std())
	require.JSONEq(t, `{"type":"object","required":["order.count","why"],
		"properties":{"order.count":{"type":"integer","minimum":1},"why":{"type":"string"}}}`, string(d.Pause.Form))

	for values, fault := range map[string]string{
		`{"why":"x"}`: "is required", `{"order.count":0,"why":"x"}`: "at least 1",
		`{"order.count":1,"why":" "}`: "must not be empty", `{"order.count":1,"why":"x","id":2}`: "did not ask",
	} {
		_, err := policy.FillForm(call.Arguments, d.Pause.Form, jsontext.Value(values))
		require.ErrorContains(t, err, fault)
	}
	filled, err := policy.FillForm(call.Arguments, d.Pause.Form, jsontext.Value(`{"order.count":2,"why":"x"}`))
	require.NoError(t, err)
	require.Equal(t, `{"id":10.10,"order":{"count":2},"why":"x"}`, string(filled)) //nolint:testifylint // The bytes matter.
	call.Arguments = filled
	require.Equal(t, "allow full_autonomy", outcome(policy.Evaluate(call, policy.Facts{})))
}

func TestLinks(t *testing.T) {
	t.Parallel()
	for arguments, want := range map[string]string{
		`{"repo":"docs","pr":{"n":9007199254740993}}`:       "https://git.example.com/docs/pull/9007199254740993",
		`{"repo":"a/b?c=d e#f","pr":{"n":1}}`:               "https://git.example.com/a%2Fb%3Fc%3Dd%20e%23f/pull/1",
		`{"repo":"..","pr":{"n":1}}`:                        "",
		`{"repo":"docs"}`:                                   "",
		`{"repo":"sk-aaaaaaaaaaaaaaaaaaaaaa","pr":{"n":1}}`: "",
	} {
		call := ruled(t, `[{actions: [{hold: {link: "https://git.example.com/{repo}/pull/{pr.n}"}}]}]`, arguments)
		require.Equal(t, want, policy.Evaluate(call, policy.Facts{}).Pause.Link, arguments)
	}
}

func TestOutsizedArgumentsAreRefused(t *testing.T) {
	t.Parallel()
	list := func(n int) string { return `{"a":[` + strings.Repeat("0,", n) + `0]}` }
	nested := func(n int) string { return strings.Repeat(`{"a":`, n) + "0" + strings.Repeat("}", n) }
	for _, c := range []struct{ when, arguments, want, message string }{
		{"false", nested(policy.MaxDepth), "allow full_autonomy", ""},
		{"false", nested(policy.MaxDepth + 1), "deny invalid_arguments", "64 levels"},
		{"false", list(policy.MaxValues), "deny invalid_arguments", "values"},
		{"false", `{"a":` + strings.Repeat("9", 1001) + `}`, "deny invalid_arguments", "1000 characters"},
		{"args.a.matches('^(secret|private|internal)/')", `{"a":"` + strings.Repeat("a", 4<<20) + `"}`, "allow full_autonomy", ""},
		{"args.a + args.a == ''", `{"a":"` + strings.Repeat("a", 4<<20) + `"}`, "deny rule_error", "too much work"},
		{"[args.a]" + strings.Repeat(".map(x, x + x)", 50) + "[0] == ''", `{"a":"a"}`, "deny rule_error", "too much work"},
		{"size(args.a.filter(x, x == 0)) < 5", list(5000), "allow full_autonomy", ""},
		{"args.a.exists(x, x > 0)", list(20_000), "allow full_autonomy", ""},
		{"args.a.exists(x, args.a.exists(y, x > y))", list(5000), "deny rule_error", "too much work"},
	} {
		d := policy.Evaluate(ruled(t, `[{match: {when: "`+c.when+`"}, actions: [{hold: {}}]}]`, c.arguments), policy.Facts{})
		require.Equal(t, c.want, outcome(d), c.when)
		require.Contains(t, d.Message, c.message)
	}
}

func TestMessagesAndTracesQuoteNoValue(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{
		`match: {when: "int(args.v) > 1"}`, `match: {when: "args[args.v] > 1"}`, `match: {when: "timestamp(args.v) > now"}`,
		`match: {when: "duration(args.v) > duration('1s')"}`, `match: {tool: other}`,
	} {
		call := ruled(t, `[{`+rule+`, actions: [{hold: {}}]}]`, `{"v":"(CANARY","m":{"CANARY":1},"CANARY":1}`)
		call.Tool.Schema = schema(t, `{"additionalProperties":false,"propertyNames":{"maxLength":1},"properties":{
			"v":{"enum":["a"],"pattern":"^a","maxLength":1},"m":{"additionalProperties":{"type":"string"}}}}`)
		d := policy.Evaluate(call, policy.Facts{Trace: true})
		require.Equal(t, policy.Deny, d.Verdict)
		require.NotContains(t, fmt.Sprint(d.Message, d.Trace), "CANARY")
	}
}

func TestADecisionSaysWhetherItReadTheTime(t *testing.T) {
	t.Parallel()
	const rules = `[{match: {when: "args.live && now.getHours() > 17"}, actions: [{hold: {}}]}]`
	require.True(t, policy.Evaluate(ruled(t, rules, `{"live":true}`), policy.Facts{}).Timed)
	require.False(t, policy.Evaluate(ruled(t, rules, `{"live":false}`), policy.Facts{}).Timed)
}

func TestToolLists(t *testing.T) {
	t.Parallel()
	call := ruled(t, `[{match: {tool: refund, when: "args.full"}, actions: [{drop: [a]}]}]`, ``)
	call.Workspace.Frozen, call.Agent.Level = true, policy.LevelReadOnly
	require.True(t, policy.Reachable(call))
	require.True(t, policy.MayShape(call))
	call.Key.Ceiling = policy.BehaviourRead
	require.False(t, policy.Reachable(call))
	call.Tool = &policy.Tool{Name: "account_delete_self", Behaviour: policy.BehaviourRead}
	require.False(t, policy.Reachable(call))
	require.False(t, policy.MayShape(call))
}

func TestTierTable(t *testing.T) {
	t.Parallel()
	for want, tools := range map[policy.Tier]string{
		policy.TierRead: "web_search/any knowledge_retrieval/any files/ls files/read files/stat files/exists memory/recall",
		policy.TierAct: "files/write files/append files/rm files/rmdir files/mkdir files/cp files/mv memory/store memory/forget " +
			"http_client/get code_runner/run browser/read /read files/new",
		policy.TierPrivileged: "sandbox/ls computer/a plugin_builder/a skill_builder/a workflow_builder/a misspelt/read",
	} {
		for name := range strings.FieldsSeq(tools) {
			capability, tool, _ := strings.Cut(name, "/")
			require.Equal(t, want, policy.TierOf(capability, tool, policy.BehaviourRead, false), name)
		}
	}
	require.Equal(t, policy.TierRead, policy.TierOf("", "get", policy.BehaviourRead, true))
	require.Equal(t, policy.TierAct, policy.TierOf("", "put", policy.BehaviourWrite, true))
	require.Equal(t, policy.TierPrivileged, policy.TierOf("sandbox", "get", policy.BehaviourRead, true))
}
