package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/policy"
)

func parse(t require.TestingT, text string) *config.Parsed {
	parsed, err := config.Parse(config.Input{Text: text})
	require.NoError(t, err)
	require.Empty(t, parsed.Problems)
	return parsed
}

func describe(details []fault.Detail) (lines []string) {
	for _, detail := range details {
		lines = append(lines, config.Describe(detail))
	}
	return lines
}

// errorsOf returns what validating a file by itself reports.
func errorsOf(t *testing.T, text string) []string {
	t.Helper()
	_, _, err := config.Validate(config.Input{Name: "h.yaml", Text: text})
	f, ok := errors.AsType[*fault.Error](err)
	require.True(t, ok, "the file was accepted")
	return describe(f.Details)
}

func withAction(action string) string {
	return "servers:\n- name: main\n  rules:\n  - actions:\n    - " + action + "\n"
}

func TestEveryMistakeIsReportedWithItsLineAndTheNearestName(t *testing.T) {
	t.Parallel()
	require.Equal(t, []string{
		`h.yaml:2: workspace: unknown field "enforcment"; did you mean "enforcement"?`,
		`h.yaml:4: users[0].role: unknown value "admn"; did you mean "admin"?`,
		`h.yaml:5: users[1]: the user "admin@example.com" is already at users[0]`,
		`h.yaml:8: agents[0].approval_expires: a duration is a number with a unit, such as 90s, 10m, 24h or 30d`,
		`h.yaml:10: sources[0].mcp.url: must be an http:// or https:// address`,
		`h.yaml:13: servers[0].sources[0]: there is no source "crn"; did you mean "crm"?`,
		`h.yaml:17: servers[0].rules[0].actions[0]: unknown action "hlod"; did you mean "hold"?`,
	}, errorsOf(t, `workspace:
  enforcment: false
users:
  - {email: admin@example.com, role: admn}
  - {email: Admin@Example.com}
agents:
  - name: support
    approval_expires: 10
sources:
  - {name: crm, mcp: {url: crm.example.com}}
servers:
  - name: main
    sources: [crn]
    rules:
      - match: {tool: "*"}
        actions:
          - hlod: {}
`))
}

func TestWhatCannotBeReadForCertainIsRefused(t *testing.T) {
	t.Parallel()
	bomb := "servers:\n- name: main\n  rules:\n  - actions:\n    - set:\n        a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("        a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	when := "servers:\n- name: main\n  rules:\n  - actions: [{deny: no}]\n    match:\n      when: "
	for text, want := range map[string]string{
		"":                                   "h.yaml: is empty",
		"# only a comment\n":                 "h.yaml: is empty",
		"[]":                                 "must be a mapping",
		"users: []\n---\nagents: []\n":       "h.yaml:2: a second document",
		"users: []\nusers: []\n":             `h.yaml:2: "users" is given twice`,
		"{\"users\": [],\n\"users\": []}":    `h.yaml:2: "users" is given twice`,
		"users:\n\t- email: a@example.com\n": "indent with spaces",
		"users:\n-\n":                        "h.yaml:2: users[0]: is empty",
		"users:\n- name: Caf\xe9\n":          "h.yaml:2: is not UTF-8",
		"users:\n- groups: finance\n":        "users[0].groups: must be a list",
		"workspace: {frozen: maybe}":         "must be true or false",
		withAction("truncate: 1,000"):        "must be a whole number",
		withAction("set: {zip: 007}"):        "plain digits",
		withAction("set: {n: .inf}"):         "plain digits",
		withAction("redact: [*]"):            "needs quotes",
		withAction("set: &self {a: *self}"):  "nested more than",
		when + "!has(args.id) == true\n":     "h.yaml:6: servers[0].rules[0].match.when: a value that starts with ! needs quotes",
		when + "! args.safe\n":               "h.yaml:6: servers[0].rules[0].match.when: a value that starts with ! needs quotes",
		bomb:                                 "aliases make the file too large",
	} {
		require.Contains(t, strings.Join(errorsOf(t, text), "\n"), want, "%.80q", text)
	}

	_, err := config.Parse(config.Input{Text: strings.Repeat(" ", config.MaxFileSize+1)})
	require.Equal(t, fault.TooLarge, fault.KindOf(err))
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	const text = `users:
  - {email: admin@example.com, name: "Zoë 😀", groups: &groups [finance]}
agents:
  - &base {name: one, approval_expires: 90s}
  - {name: two, <<: *base}
sources:
  - name: own
    tools:
      - name: twice
        script: |
          const n = args.n
          return n * 2
servers:
  - {name: main, groups: *groups}
`
	const asJSON = `{
	"users": [{"email": "admin@example.com", "name": "Zo\u00eb \ud83d\ude00", "groups": ["finance"]}],
	"agents": [{"name": "one", "approval_expires": "90s"}, {"name": "two", "approval_expires": "1m30s"}],
	"sources": [{"name": "own", "mcp": null, "tools": [{"name": "twice", "script": "const n = args.n\nreturn n * 2\n"}]}],
	"servers": [{"name": "main", "groups": ["finance"]}]
}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	want := parse(t, text).File
	require.Equal(t, "two", want.Agents[1].Name)
	for name, variant := range map[string]string{
		"JSON": asJSON, "JSON with a mark": "\uFEFF" + asJSON, "a mark": "\uFEFF" + text, "UTF-16": utf16,
		"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "document markers": "---\n" + text + "---\n",
	} {
		in, err := config.Read("h.yaml", strings.NewReader(variant), nil)
		require.NoError(t, err, name)
		require.Equal(t, want, parse(t, in.Text).File, name)
	}
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	t.Parallel()
	const want = `{"id":9007199254740993,"price":10.10,"huge":123456789012345678901234567890,"far":1e999,"zip":"007","day":"2027-01-04","none":null}`
	for _, value := range []string{
		want, `{id: 9007199254740993, price: 10.10, huge: 123456789012345678901234567890, far: 1e999, zip: "007", day: 2027-01-04, none: ~}`,
	} {
		file := parse(t, withAction("set: {order: "+value+"}")).File
		for range 2 {
			require.Equal(t, want, string(file.Servers[0].Rules[0].Actions[0].Set["order"]))
			file = parse(t, config.YAML(config.File{Servers: []*config.Server{config.Clone(file.Servers[0])}})).File
		}
	}
}

func TestABlankRestrictionIsRefused(t *testing.T) {
	t.Parallel()
	for field, text := range map[string]string{
		"users[0].ceiling":       "users:\n- email: a@example.com\n  ceiling: %s\n",
		"agents[0].level":        "agents:\n- name: a\n  level: %s\n",
		"workspace.someone_else": "workspace:\n  someone_else: %s\n",
		"servers[0].groups":      "servers:\n- name: main\n  groups: %s\n",
		"servers[0].tools":       "servers:\n- name: main\n  tools: %s\n",
		"servers[0].rules":       "servers:\n- name: main\n  rules: %s\n",
		"match.when":             withAction("hold:\n    match:\n      when: %s"),
		"hold.approvers":         withAction("hold:\n        approvers: %s"),
		"hold.quorum":            withAction("hold:\n        quorum: %s"),
	} {
		for _, blank := range []string{"", "~", "null", `""`, `" "`} {
			problems := errorsOf(t, fmt.Sprintf(text, blank))
			require.Len(t, problems, 1)
			require.Contains(t, problems[0], field+": is blank", blank)
		}
	}
	require.Empty(t, parse(t, "users:\n- email: a@example.com\n  name:\n  groups:\nagents:\n").Users[0].Groups, "other blanks are harmless")
}

func TestAZeroThatWouldMeanTheDefaultIsRefused(t *testing.T) {
	t.Parallel()
	for field, text := range map[string]string{
		"max_pending_per_key": "workspace: {max_pending_per_key: 0}",
		"gate_retention":      "workspace: {gate_retention: 0s}",
		"journal_retention":   "workspace: {journal_retention: 0d}",
		"approval_expires":    "agents: [{name: a, approval_expires: 0m}]",
		"max_steps":           "agents: [{name: a, max_steps: 0}]",
		"quorum":              withAction("hold: {quorum: 0}"),
		"expires":             withAction("hold: {expires: 0s}"),
	} {
		problems := errorsOf(t, text)
		require.Len(t, problems, 1)
		require.Contains(t, problems[0], field+": must be more than 0")
	}
	parse(t, "servers: [{name: main, wait: 0s}]")

	_, warnings, err := config.Validate(config.Input{Text: "workspace: {gate_retention: 1h}"})
	require.NoError(t, err)
	require.Contains(t, describe(warnings)[0], "a repeat more than 1h later runs again")
}

func TestABareHoldHolds(t *testing.T) {
	t.Parallel()
	require.Equal(t, &policy.Hold{}, parse(t, withAction("hold:")).Servers[0].Rules[0].Actions[0].Hold)
}

func TestVariablesAndFilesComeFromWhoeverApplies(t *testing.T) {
	t.Parallel()
	const document = "{openapi: 3.1.0, paths: {/a: {get: {}}}}"
	dir := t.TempDir()
	path := filepath.Join(dir, "holdpoint.yaml")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "api.yaml"), []byte(document), 0o600))
	require.NoError(t, os.WriteFile(path, []byte(`sources:
  - name: api
    openapi:
      file: api.yaml
      url: https://api.example.com/${NOT_A_CREDENTIAL}
      headers: {Authorization: "Bearer ${PATH}", Literal: "$${PATH}"}
`), 0o600))

	in, err := config.ReadFile(path, func(name string) string { return "value of ${" + name + "}" })
	require.NoError(t, err)
	require.Equal(t, map[string]string{"PATH": "value of ${PATH}"}, in.Env, "nothing else of the environment is sent")
	parsed, err := config.Parse(in)
	require.NoError(t, err)
	api := parsed.Sources[0].OpenAPI
	require.Equal(t, map[string]string{"Authorization": "Bearer value of ${PATH}", "Literal": "${PATH}"}, api.Headers)
	require.Equal(t, document, api.Document)
	_, warnings, err := config.Validate(in)
	require.NoError(t, err)
	require.Contains(t, describe(warnings)[0], `"${NOT_A_CREDENTIAL}" is taken literally`)

	// This process has a PATH and the file is on its disk, as a server's would be.
	require.Equal(t, []string{
		`h.yaml:4: sources[0].openapi.file: the file "parse.go" is empty or cannot be read`,
		`h.yaml:6: sources[0].openapi.headers.Authorization: the environment variable "PATH" is not set, or is empty`,
	}, errorsOf(t, strings.Replace(in.Text, "api.yaml", "parse.go", 1)))
}

func BenchmarkValidate(b *testing.B) {
	for _, rules := range []int{1000, 10000} {
		var text strings.Builder
		text.WriteString("servers:\n- name: main\n  rules:\n")
		for i := range rules {
			fmt.Fprintf(&text, "  - {name: rule %d, match: {tool: tool%d}, actions: [{deny: no, optional: true}]}\n", i, i)
		}
		b.Run(fmt.Sprint(rules, " rules"), func(b *testing.B) {
			for b.Loop() {
				_, _, err := config.Validate(config.Input{Text: text.String()})
				require.NoError(b, err)
			}
		})
	}
}
