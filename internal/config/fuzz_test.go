package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
)

// Any text is either refused with an error that its author may see, or survives an export unchanged.
func FuzzAFileIsRefusedOrSurvivesExport(f *testing.F) {
	for _, text := range []string{
		"workspace: {enforcement: false}\nusers:\n- {email: admin@example.com, role: owner, groups: [finance]}\n",
		"agents:\n- {name: a, level: full, approval_expires: 1d12h, always_ask: [{source: s, tool: t}]}\n",
		"sources:\n- name: s\n  mcp: {url: 'https://example.com/mcp'}\n  rules:\n  - {match: {when: args.n > 1}, actions: [{set: {a.b: 1.10}}, {hold: {quorum: 2}}]}\n",
		"servers:\n- &s {name: a, sources: []}\n- {<<: *s, name: b}\n", `{"servers":[{"name":"main","wait":"45s"}]}`,
		"a: &a [*a]", "users: {a: 1, a: 2}", "---\n---\n", "users: [null]", "\xff",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		in := config.Input{Text: text}
		if _, _, err := config.Validate(in); err != nil {
			require.NotZero(t, fault.KindOf(err), err)
			return
		}
		exported := config.YAML(parse(t, text).File)
		// A literal ${ in a credential is a variable once it is written out, and export hides credentials first.
		if again, err := config.Parse(config.Input{Text: exported}); !strings.Contains(exported, "${") {
			require.NoError(t, err)
			require.Empty(t, again.Problems)
			require.Equal(t, exported, config.YAML(again.File))
		}
	})
}
