package connect

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/shell"
)

// Snippet is text to paste into one kind of client.
type Snippet struct{ Client, Where, Text string }

// entry is a server in a client's JSON settings.
type entry struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

// SnippetsFor returns the ways to connect to a server with a key, or through OAuth when key is empty.
func SnippetsFor(baseURL, server, key string) []Snippet {
	address, name := baseURL+"/mcp/"+server, "holdpoint-"+server
	settings := func(section string, e entry) string {
		text, _ := json.Marshal(map[string]map[string]entry{section: {name: e}}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
		return string(text)
	}
	remote, add := entry{Type: "http", URL: address}, fmt.Sprintf("claude mcp add --transport http %s %s", shell.Quote(name), shell.Quote(address))
	header := shell.Quote("Authorization: Bearer " + key)
	if key != "" {
		remote.Headers, add = map[string]string{"Authorization": "Bearer " + key}, add+" \\\n  --header "+header
	}
	snippets := []Snippet{
		{"Claude Code", "In a terminal", add},
		{"Cursor, and others that read mcpServers", "mcp.json", settings("mcpServers", remote)},
		{"VS Code", ".vscode/mcp.json", settings("servers", remote)},
	}
	if key == "" {
		return snippets
	}
	return append(snippets,
		Snippet{"A client that only runs commands", "Its settings, with holdpoint on the PATH", settings("mcpServers", entry{
			Command: "holdpoint", Args: []string{"connect", "--url", baseURL, "--server", server}, Env: map[string]string{"HOLDPOINT_KEY": key},
		})},
		Snippet{"curl", "List the tools", fmt.Sprintf("curl %s \\\n  --header %s", shell.Quote(baseURL+"/v1/servers/"+server+"/tools"), header)},
	)
}
