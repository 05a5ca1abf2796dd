package mcpimport_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/mcpimport"
	"github.com/holdpoint/holdpoint/internal/source/mcpsource"
)

type texts = map[string]string

// convert returns the sources as apply would read them from the printed YAML, with the variables set.
func convert(t *testing.T, file string) (yaml string, imported *mcpimport.Imported, specs map[string]*mcpsource.Spec) {
	t.Helper()
	imported, err := mcpimport.Convert([]byte(file), "main")
	require.NoError(t, err)

	env := texts{}
	for name, value := range imported.Variables {
		if env[name] = value; value == "" {
			env[name] = "<" + name + ">"
		}
	}
	yaml = config.YAML(imported.File)
	parsed, err := config.Parse(config.Input{Text: yaml, Env: env})
	require.NoError(t, err)
	require.Empty(t, parsed.Problems)

	specs = map[string]*mcpsource.Spec{}
	for _, source := range parsed.Sources {
		require.Empty(t, config.CheckName(source.Name))
		require.NoError(t, source.Validate())
		require.Contains(t, parsed.Servers[0].Sources, source.Name)
		specs[source.Name] = source.MCP
	}
	return yaml, imported, specs
}

func TestSecretsLeaveTheFileAndComeBackOnApply(t *testing.T) {
	t.Parallel()
	yaml, _, specs := convert(t, `{"mcpServers": {
		"files": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "/srv/my docs", 8080]},
		"one":   {"command": "uvx", "env": {"API_KEY": "hunter1", "DEBUG": true, "ROOT": "/srv", "ODD": "a hunter7 ${"}},
		"two":   {"command": "uvx", "env": {"API_KEY": "hunter2"}, "args": ["--token", "hunter3", "-e", "DB_PASSWORD=hunter4", "--port", "1"]},
		"db":    {"command": "pg", "args": ["postgresql://app:hunter5@db.example.com/app?sslmode=require"]},
		"crm":   {"url": "https://crm.example.com/s/hunter6hunter6hunter6/mcp?apiKey=hunter%2B8&v=1", "headers": {"Authorization": "Bearer hunter9", "X-Api-Key": "hunter10"}},
		"basic": {"serverUrl": "https://app:hunter11@basic.example.com/mcp"}}}`)

	require.NotContains(t, yaml, "hunter")
	require.Contains(t, yaml, "Bearer ${CRM_TOKEN}")
	require.Contains(t, yaml, "ROOT: /srv")
	require.Equal(t, map[string]*mcpsource.Spec{
		"files": {Command: []string{"npx", "-y", "@modelcontextprotocol/server-filesystem", "/srv/my docs", "8080"}},
		"one":   {Command: []string{"uvx"}, Env: texts{"API_KEY": "hunter1", "DEBUG": "true", "ROOT": "/srv", "ODD": "a hunter7 ${"}},
		"two": {
			Command: []string{"uvx", "--token", "{{TWO_TOKEN}}", "-e", "DB_PASSWORD={{TWO_DB_PASSWORD}}", "--port", "1"},
			Env:     texts{"API_KEY": "hunter2"}, Secrets: texts{"TWO_TOKEN": "hunter3", "TWO_DB_PASSWORD": "hunter4"},
		},
		"db": {Command: []string{"pg", "{{DB_SECRET}}"}, Secrets: texts{"DB_SECRET": "postgresql://app:hunter5@db.example.com/app?sslmode=require"}},
		"crm": {
			URL:     "https://crm.example.com/s/{{CRM_SECRET}}/mcp?apiKey={{CRM_APIKEY}}&v=1",
			Headers: texts{"Authorization": "Bearer hunter9", "X-Api-Key": "hunter10"},
			Secrets: texts{"CRM_SECRET": "hunter6hunter6hunter6", "CRM_APIKEY": "hunter+8"},
		},
		"basic": {URL: "https://basic.example.com/mcp", Headers: texts{"Authorization": "Basic YXBwOmh1bnRlcjEx"}},
	}, specs)
}

func TestFilesAsClientsSaveThem(t *testing.T) {
	t.Parallel()
	const server = `{"tool": {"command": "npx", "args": ["-y", "tool"]}}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"mcpServers": ` + server + "}\r\n")
	require.NoError(t, err)

	for name, file := range (texts{
		"byte order mark": "\uFEFF{\r\n\"mcpServers\": " + server + "}",
		"UTF-16":          utf16,
		"comments":        "// mine\n{\"theme\": \"dark\", /* tools */ \"servers\": " + server + ",\n} // end",
		"VS Code":         `{"mcp": {"inputs": [], "servers": ` + server + `}}`,
		"Claude Code":     `{"mcpServers": {}, "projects": {"/a": {"mcpServers": ` + server + `}, "/b": {"mcpServers": ` + server + `}}}`,
		"Zed":             `{"context_servers": {"tool": {"command": {"path": "npx", "args": ["-y", "tool"], "env": null}}}}`,
		"opencode":        `{"mcp": {"tool": {"type": "local", "command": ["npx", "-y", "tool"], "enabled": true}}}`,
		"one line":        `{"mcpServers": {"tool": {"command": "npx -y tool"}}}`,
	}) {
		_, _, specs := convert(t, file)
		require.Equal(t, map[string]*mcpsource.Spec{"tool": {Command: []string{"npx", "-y", "tool"}}}, specs, name)
	}
}

func TestReferencesAndBridgesAreCarriedOver(t *testing.T) {
	t.Parallel()
	_, _, specs := convert(t, `{"servers": {
		"a": {"command": "x", "args": ["${workspaceFolder}/docs"], "env": {"TOKEN": "${input:git-token}", "B": "${env:B}", "C": "${C:-three}"}},
		"b": {"command": "npx", "args": ["mcp-remote", "https://b.example.com/mcp", "--header", "Authorization:${AUTH}"], "env": {"AUTH": "Bearer hunter2"}}}}`)
	require.Equal(t, texts{"TOKEN": "<GIT_TOKEN>", "B": "<B>", "C": "three"}, specs["a"].Env)
	require.Equal(t, []string{"x", "{{WORKSPACEFOLDER}}/docs"}, specs["a"].Command)
	require.Equal(t, &mcpsource.Spec{URL: "https://b.example.com/mcp", Headers: texts{"Authorization": "Bearer hunter2"}}, specs["b"])
}

func TestOneBadServerCostsOnlyItself(t *testing.T) {
	t.Parallel()
	_, imported, specs := convert(t, `{"mcpServers": {
		"My Files": {"command": "x"}, "My.Files": {"command": "x"}, "文件": {"command": "x"}, "`+strings.Repeat("long-", 40)+`": {"command": "x"},
		"off": {"command": "x", "disabled": true}, "odd": {"command": "x", "args": "hunter2"}, "empty": {},
		"socket": {"url": "ws://example.com", "headers": {"Token": "hunter2"}}}}`)
	require.Len(t, specs, 4)
	require.Contains(t, specs, "My-Files-2")
	require.Empty(t, imported.Variables)

	notes := strings.Join(imported.Notes, "\n")
	require.Equal(t, 4, strings.Count(notes, "is left out"))
	require.NotContains(t, notes, "hunter2")
}

func TestABrokenFileIsPlacedAndNotQuoted(t *testing.T) {
	t.Parallel()
	for file, want := range (texts{"{\n\"token\": hunter2}": "line 2", "[]": "expected an object", `{"a": 1}`: "found no servers", "": "not valid JSON"}) {
		_, err := mcpimport.Convert([]byte(file), "main")
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
