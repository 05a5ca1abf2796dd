package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s", &stderr)
	return stdout
}

// toolResult is what the official client returned: its text, joined, and whether it is an error.
type toolResult struct {
	text    string
	isError bool
}

// mcpCall calls a tool with the official TypeScript client.
func mcpCall(t *testing.T, endpoint, key, tool, arguments string) toolResult {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "node", "client.mjs", endpoint, tool, arguments)
	cmd.Env = append(os.Environ(), "MCP_KEY="+key)
	var reply struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		IsError bool `json:"isError"`
	}
	require.NoError(t, json.Unmarshal(output(t, cmd), &reply))
	result := toolResult{isError: reply.IsError}
	for _, part := range reply.Content {
		result.text += part.Text + "\n"
	}
	return result
}

// curl makes one request of the REST door, and returns its status and the call that it reports.
func curl(t *testing.T, key string, args ...string) (int, driver.Call) {
	t.Helper()
	args = append(args, "--silent", "--show-error", "--noproxy", "*", "--write-out", "\t%{http_code}", "--header", "Authorization: Bearer "+key)
	body, code, _ := strings.Cut(string(output(t, exec.CommandContext(t.Context(), "curl", args...))), "\t")
	status, err := strconv.Atoi(code)
	require.NoError(t, err)
	var call driver.Call
	require.NoError(t, json.Unmarshal([]byte(body), &call), body)
	return status, call
}
