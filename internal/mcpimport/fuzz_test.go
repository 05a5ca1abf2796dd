package mcpimport_test

import (
	"testing"

	"github.com/holdpoint/holdpoint/internal/mcpimport"
)

// Whatever import prints, apply takes.
func FuzzAnImportCanBeApplied(f *testing.F) {
	for _, file := range []string{
		`{"mcpServers":{"a b":{"command":"npx -y x","args":["--token","t",1],"env":{"API_KEY":"${env:K}","X":"${"}}}}`,
		"\ufeff{\"servers\":{\"a\":{\"url\":\"https://u:p@example.com/sse?key=k\",\"headers\":{\"Authorization\":\"Bearer t\"}},}} // end",
		`{"context_servers":{"z":{"command":{"path":"/bin/z","args":[]}}},"projects":{"/p":{"mcpServers":{"z":{"command":["z"]}}}}}`,
		`{"mcp":{"r":{"command":"npx","args":["mcp-remote","https://example.com/mcp","--header","A: ${B}"]}}}`, `{"mcp":null}`, `[`,
	} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		if _, err := mcpimport.Convert([]byte(file), "main"); err == nil {
			convert(t, file)
		}
	})
}
