package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryPartReportsTheSameVersion(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	printed, err := s.Command(t.Context(), "--version").Output()
	require.NoError(t, err)
	version := strings.TrimSpace(string(printed))
	if os.Getenv("HOLDPOINT_TEST_BINARY") == "" {
		require.Equal(t, stamp, version)
	}

	s.serve()
	agent := s.client(s.configure("servers: [{name: main}]"))
	agent.Header.Set("Accept", "application/json, text/event-stream")
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	require.Contains(t, string(send(t, agent, http.MethodPost, "/mcp/main", initialize).Body), `"version":"`+version+`"`)
	require.Contains(t, string(send(t, agent, http.MethodGet, "/openapi.json", "").Body), `"version":"`+version+`"`)
	require.Contains(t, string(send(t, agent, http.MethodGet, "/metrics", "").Body), `holdpoint_build_info{version="`+version+`"} 1`)
	require.Contains(t, s.awaitHealth(), "Version "+version+".")
}

func TestBashCompletesCommandsFlagsAndValues(t *testing.T) {
	t.Parallel()
	// As bash does on a tab: it calls the function that is registered for the command.
	const tab = `eval "$("$0" completion bash)"
		[[ $(complete -p holdpoint) =~ -F\ ([^ ]+) ]]
		COMP_LINE="holdpoint $1 ignored" COMP_POINT=$((10 + ${#1}))
		"${BASH_REMATCH[1]}" "$0"
		echo "${COMPREPLY[@]}"`
	for line, want := range map[string]string{
		"re":                        "recover restore",
		"gates ":                    "approve deny list show",
		"gates approve x --scope ":  "always once thread",
		"hook ":                     "claude-code",
		"hook claude-code --key":    "--key --key-file",
		"serve --listen :80 --tls-": "--tls-cert --tls-key",
		"completion ":               "bash fish zsh",
		"apply -f ":                 "", // which leaves file names to the shell
	} {
		out, err := exec.Command("bash", "-ec", tab, binary, line).CombinedOutput()
		require.NoError(t, err, string(out))
		require.ElementsMatch(t, strings.Fields(want), strings.Fields(string(out)), line)
	}
}
