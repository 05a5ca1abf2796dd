package policycmd_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/policycmd"
)

// run runs holdpoint policy with the arguments, and returns what it printed.
func run(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	terminal := &cli.Terminal{In: strings.NewReader(""), Out: &out, Err: &out, Getenv: func(string) string { return "" }}
	command, err := kong.Must(new(policycmd.Policy), kong.Bind(terminal), kong.BindFor(t.Context())).Parse(args)
	require.NoError(t, err)
	err = command.Run()
	return out.String(), err
}

func write(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "file.yaml")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

func TestTheManualsCasesPass(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/policy-testing.md")
	require.NoError(t, err)
	_, example, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	windows := "\uFEFF" + strings.ReplaceAll(example, "\n", "\r\n")

	out, err := run(t, "test", "-f", "../../../examples/policy/tested.yaml", write(t, windows), "testdata/more.yaml")
	require.NoError(t, err, out)
	require.Contains(t, out, "8 of 8 cases passed")
	require.Contains(t, out, "nobody can be asked (a rate or a webhook was taken to pass)")
}

func TestEachExpectationCanFail(t *testing.T) {
	t.Parallel()
	const refund = `tool: billing__createRefund, arguments: {amount: 900}, `
	for c, want := range map[string]string{
		refund + `expect: {verdict: allow}`:                                                 "verdict: expected allow, got hold\n       1  The tool is not on the hardline list.",
		refund + `expect: {verdict: hold, reason: supervised}`:                              "reason: expected supervised, got rule_hold",
		refund + `expect: {verdict: hold, rule: euros}`:                                     "rule: expected euros, got big refunds",
		refund + `expect: {verdict: hold, deciders: [Owner@example.com]}`:                   "deciders: expected owner@example.com, got finance@example.com",
		refund + `expect: {verdict: hold, arguments: {amount: 900}}`:                        `got {"amount":900,"currency":"EUR"}`,
		refund + `approved: true, result: {a: 1}, expect: {verdict: allow, result: {a: 2}}`: `result: expected {"a":2}, got {"a":1}`,
		refund + `user: nobody@example.com, expect: {verdict: deny}`:                        `There is no user "nobody@example.com"`,
		refund + `door: window, expect: {verdict: hold}`:                                    "door must be one of",
		`tool: billing__refund, expect: {verdict: deny}`:                                    "No server has a tool",
	} {
		out, err := run(t, "test", "-f", "../../../examples/policy/tested.yaml", write(t, "cases: [{"+c+"}]"))
		require.EqualError(t, err, "1 of 1 cases failed")
		require.Contains(t, out, want)
	}
}

func TestAFileThatCannotBeUsedRunsNothing(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"cases:\n  - tool: a\n    expect: {verdcit: deny}": `file.yaml:3: cases[0].expect: unknown field "verdcit"; did you mean "verdict"`,
		"cases: [{tool: a}]": "expect.verdict: must be allow, hold or deny",
		"cases: []":          "there are none",
		"tools: [{source: fils, name: a}]\ncases: [{tool: a, expect: {verdict: deny}}]": "tools[0].source",
		"cases: [{tool: a, expect: {verdict: allow, result: {}}}]":                      "go together",
	} {
		out, err := run(t, "test", "-f", "../../../examples/policy/tested.yaml", write(t, text))
		require.ErrorContains(t, err, want)
		require.Empty(t, out)
	}

	document, err := filepath.Abs("../../../examples/policy/openapi/billing.yaml")
	require.NoError(t, err)
	misspelt := write(t, `sources:
  - name: billing
    openapi: {file: "`+document+`", url: "https://billing.example.com"}
    rules: [{match: {tool: createRefnud}, actions: [{hold: {}}]}]`)
	_, err = run(t, "test", "-f", misspelt, "testdata/more.yaml")
	require.ErrorContains(t, err, `did you mean "createRefund"`)
}
