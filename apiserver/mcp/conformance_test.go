package mcp_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/npmtest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

// refusedByDesign are the scenarios in which a tool asks the agent's own client. docs/mcp.md says why they must fail.
var refusedByDesign = []string{
	"tools-call-sampling", "tools-call-elicitation", "elicitation-sep1034-defaults", "elicitation-sep1330-enums",
}

var verdict = regexp.MustCompile(`(?m)^(✓|✗) ([\w-]+): (\d+) passed`)

func TestConformance(t *testing.T) {
	t.Parallel()
	upstream := filepath.Join(t.TempDir(), "upstream")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", upstream, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput()
	require.NoError(t, err, "%s", output)

	h := servicetest.Start(t, people+fmt.Sprintf(`
sources: [{name: up, mcp: {command: [%q]}}]
servers: [{name: main, sources: [up], unprefixed: up}]
`, upstream))
	key := h.Key(admin, "helper")

	t.Run("the official suite", func(t *testing.T) {
		// The suite cannot send a credential, so it goes through a proxy on the same host, which keeps Host and Origin.
		target, err := url.Parse(h.URL)
		require.NoError(t, err)
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.Transport = bearer(key.Secret)
		front := httptest.NewServer(proxy)
		defer front.Close()

		suite := exec.CommandContext(t.Context(), npmtest.Bin(t, "conformance"), "server", "--suite", "all", "--url", front.URL+endpoint)
		suite.Dir = t.TempDir()
		output, _ := suite.CombinedOutput() // it exits with 1 for the refusals too

		var failed []string
		verdicts := verdict.FindAllStringSubmatch(string(output), -1)
		for _, v := range verdicts {
			t.Log(v[0])
			if v[1] == "✗" {
				failed = append(failed, v[2])
			}
		}
		require.Len(t, verdicts, 32, "%s", output)
		require.ElementsMatch(t, refusedByDesign, failed, "%s", output)
	})

	// The suite subscribes but waits for no update.
	t.Run("resource updates", func(t *testing.T) {
		const uri = "test://watched-resource"
		updated := map[string]chan string{}
		for _, revision := range mcpwire.Revisions[:2] {
			heard := make(chan string, 100)
			updated[revision] = heard
			session := connect(t, overHTTP(key), revision, &sdk.ClientOptions{
				ResourceUpdatedHandler: func(_ context.Context, r *sdk.ResourceUpdatedNotificationRequest) { heard <- r.Params.URI },
			})
			require.NoError(t, session.Subscribe(t.Context(), &sdk.SubscribeParams{URI: uri}))
		}
		for _, heard := range updated {
			require.Equal(t, uri, receive(t, heard))
		}
	})
}
