package admin_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

const rulesPath = "/sources/billing/rules"

func TestEachPresetWritesItsRuleAndReadsItBack(t *testing.T) {
	w := start(t, "")
	p := get(t, w.Session(admin), rulesPath)
	var want []string
	for i, c := range []struct {
		preset, action string
		fields         []string
	}{
		{"set", `{"set":{"amount":9007199254740993.10}}`, []string{"set-path-0", "amount", "set-value-0", "9007199254740993.10"}},
		{"default", `{"default":{"currency":"EUR"}}`, []string{"default-path-0", "currency", "default-value-0", "EUR"}},
		{"require", `{"require":["reason"],"ask":true}`, []string{"require", "reason", "ask", "on"}},
		{"hold", `{"hold":{"approvers":["` + admin + `"],"expires":"2h"}}`, []string{"hold.approvers", admin, "hold.expires", "2h"}},
		{"webhook", `{"webhook":{"url":"` + w.upstream.URL + `","secret":"a-signing-secret"}}`, []string{"webhook.url", w.upstream.URL, "webhook.secret", "a-signing-secret"}},
		{"rate", `{"limit":{"calls":5,"per":"1m"}}`, []string{"limit.calls", "5", "limit.per", "1m"}},
		{"bound", `{"limit":{"arg":"amount","max":10.10}}`, []string{"limit.arg", "amount", "limit.max", "10.10"}},
		{"redact", `{"redact":["card.number","iban"]}`, []string{"redact", "card.number\r\niban"}},
		{"drop", `{"drop":["a"]}`, []string{"drop", "a"}},
		{"pick", `{"pick":["b"]}`, []string{"pick", "b"}},
		{"truncate", `{"truncate":2000}`, []string{"truncate", "2000"}},
		{"deny", `{"deny":"No: \"never\" 😀"}`, []string{"deny", `No: "never" 😀`}},
	} {
		for j := 0; j < len(c.fields); j += 2 {
			c.fields[j] = fmt.Sprintf("rules[%d].actions[0].%s", i, c.fields[j])
		}
		p = p.submit("do", "add:"+c.preset).submit(append(c.fields, "do", "apply")...).says("Unsaved draft")
		p = p.submit("do", fmt.Sprint("edit:", i)).submit("do", "apply").says("Unsaved draft")
		want = append(want, c.action)
	}
	p.submit("do", "view:json").submit("do", "save").saved()
	rules := w.source("billing").Rules
	require.Len(t, rules, len(want))
	for i, rule := range rules {
		action, err := json.Marshal(rule.Actions[0])
		require.NoError(t, err)
		require.Equal(t, want[i], string(action))
	}
}

func TestADraftKeepsAStoredWebhook(t *testing.T) {
	w := start(t, "")
	w.Apply(`sources: [{name: billing, mcp: {url: "` + w.upstream.URL + `"}, rules: [{name: a, actions: [{require: [reason]}]}, {name: b, actions: [{drop: [x]}]},
		{name: c, actions: [{webhook: {url: "` + w.upstream.URL + `/secret-path", secret: a-signing-secret}}]}]}]`)
	p := get(t, w.Session(admin), rulesPath).submit("do", "up:2").submit("do", "remove:2").submit("do", "down:0")
	p = p.submit("do", "try", "try-tool", "create_refund", "try-arguments", `{"reason":"late"}`).says("Allowed", "Taken to pass")
	require.NotContains(t, p.Body, "secret-path")
	p.submit("do", "replay").says("No call has been recorded").submit("do", "save").saved()
	require.Equal(t, []string{"c", "a"}, w.ruleNames())
	require.Equal(t, "a-signing-secret", w.source("billing").Rules[0].Actions[0].Webhook.Secret)
}

func TestARefusedRuleLosesNothing(t *testing.T) {
	w := start(t, `{name: kept, actions: [{drop: [x]}]}`)
	p := get(t, w.Session(admin), rulesPath)
	refused := p.submit("do", "add:deny").submit("do", "apply", "rules[1].match.tool", "close_acount", "rules[1].actions[0].deny", "Typed with care.")
	refused.says("close_account", "Typed with care.").Want(http.StatusUnprocessableEntity)
	refused.submit("do", "apply", "rules[1].match.tool", "close_account").says("1 rule added", "Typed with care.")

	asJSON := p.submit("do", "view:json")
	for text, message := range map[string]string{
		`[{"name": "unfinished"`:                                  "Line 1",
		`[{"name": "a", "actions": [{"hlod": {}}]}]`:              `did you mean "hold"`,
		`[{"match": {"when": "1 +"}, "actions": [{"hold": {}}]}]`: "rules[0].match.when",
		`[null]`: "[0]",
	} {
		again := asJSON.submit("do", "save", "draft", text).says(message)
		again.Want(http.StatusUnprocessableEntity)
		require.Equal(t, text, again.form().Get("draft"))
	}
	for _, do := range []string{"up:0", "down:0", "remove:7", "edit:-1", "add:nothing"} {
		p.submit("do", do).says("no such rule", "kept")
	}
	asJSON.submit("do", "view:list", "draft", `[{"name":"a","actions":[{"deny":"x"}]},{"name":"b","actions":[{"hold":{}}]}]`).says(`notice warning`, "never")
	require.Equal(t, []string{"kept"}, w.ruleNames())
}
