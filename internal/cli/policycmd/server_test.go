package policycmd_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestExplainAndReplay(t *testing.T) {
	t.Parallel()
	upstream := mcptest.New(t, mcptest.Tool{Name: "refund"}, mcptest.Tool{Name: "close"})
	h := servicetest.Start(t, `
users: [{email: admin@example.com, role: owner}]
agents: [{name: support, level: full}]
sources: [{name: billing, mcp: {url: "`+upstream.URL+`"}}]
servers: [{name: main, sources: [billing]}]`)
	key, token := h.Key("admin@example.com", "support"), h.Token("admin@example.com", identity.Manage)
	key.Call("main", "billing__refund", `{"amount":900}`)
	closed := key.Call("main", "billing__close", `{}`)
	candidate := write(t, `sources:
  - name: billing
    mcp: {url: "`+upstream.URL+`"}
    rules:
      - {name: big, match: {tool: refund, when: "args.amount > 100"}, actions: [{default: {currency: EUR}}, {hold: {}}]}
      - {name: never close, match: {tool: close}, actions: [{deny: Not here.}]}`)
	ask := func(args ...string) (string, error) {
		return run(t, append(args, "--url", h.URL, "--token", token.Secret, "-f", candidate)...)
	}

	out, err := ask("explain", "billing__refund", `{"amount": 100.10}`)
	require.NoError(t, err)
	require.Contains(t, out, `hold (rule_hold) by rule "big" on source billing
arguments after rules: {"amount":100.10,"currency":"EUR"}
decided by: admin@example.com`)
	_, err = ask("explain", "billing__refund", `{"amount"`)
	require.ErrorContains(t, err, "one JSON object")

	out, err = ask("replay", "--since", "7d", "--exit-code")
	require.ErrorContains(t, err, "would change")
	require.Regexp(t, closed.ID+`.*allow \(full_autonomy\) +deny \(rule_denied\)`, out)
	require.Contains(t, out, "2 calls: 1 would change, 0 would not, 1 could not be judged\n1 depend on arguments that were not kept")
}
