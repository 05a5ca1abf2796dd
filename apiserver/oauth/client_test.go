package oauth_test

import (
	"bufio"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
	"github.com/holdpoint/holdpoint/internal/npmtest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestOfficialTypeScriptClientThroughTheWholeFlow(t *testing.T) {
	t.Parallel()
	h := start(t)
	h.SetPassword(member)
	node := exec.CommandContext(t.Context(), "node", "testdata/client.mjs", npmtest.Path(t, "@modelcontextprotocol/sdk"), h.URL+"/mcp/main")
	node.Stderr = t.Output()
	stdout, err := node.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() })
	lines := bufio.NewScanner(stdout)
	require.True(t, lines.Scan())

	b := portaltest.Open(t, h, "")
	b.Go(lines.Text())
	b.Fill("Email", member)
	b.Fill("Password", servicetest.Password)
	b.Click("Sign in")
	b.See("TypeScript <b>client</b>", "a program on this computer", "As the agent assistant")
	b.Check("consent")
	b.Click("Allow")
	b.See("Back at the client.")

	require.True(t, lines.Scan())
	require.JSONEq(t, `{"challenged": true, "decision": 403, "refreshed": true, "still_its_own_call": true, "revoked": true}`, lines.Text())
	b.Go("/settings/keys")
	b.See("TypeScript <b>client</b>", "OAuth", "Revoked")
}
