package mcp_test

import (
	"context"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/clients"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
)

func TestConnectAnswersEveryRequestAndSaysWhyItFailed(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	pipe := func(url, key, input string) string {
		var out strings.Builder
		require.NoError(t, (&clients.Connect{URL: url, Server: "main", Key: key}).Run(t.Context(), &cli.Terminal{In: strings.NewReader(input), Out: &out}))
		return out.String()
	}
	echo := rpc("tools/call", calling("up__echo", digits))
	require.Contains(t, pipe(f.URL+endpoint, f.key.Secret, "\r\n"+echo), digits)
	require.Contains(t, pipe(f.URL, f.key.Secret, "not JSON\n"), "-32700")
	require.Contains(t, pipe(f.URL, f.key.Secret+"x", echo), "Holdpoint refused the request")

	f.Stop()
	require.Contains(t, pipe(f.URL, f.key.Secret, echo), "Nothing was sent")
	require.Len(t, f.upstream.Calls(), 1)
}

func TestCancellationReachesTheToolFromEitherGenerationAndThroughConnect(t *testing.T) {
	t.Parallel()
	running := make(chan context.Context)
	f := start(t, "", mcptest.Tool{Name: "hang", Handle: func(ctx context.Context, _ *mcptest.Call) string {
		running <- ctx
		<-ctx.Done()
		return mcptest.Text("late")
	}})
	for _, revision := range mcpwire.Revisions[:2] {
		for _, over := range []sdk.Transport{overHTTP(f.key), overStdio(t, f.key)} {
			session := connect(t, over, revision, nil)
			ctx, cancel := context.WithCancel(t.Context())
			go func() { _, _ = session.CallTool(ctx, &sdk.CallToolParams{Name: "up__hang"}) }()
			tool := receive(t, running)
			cancel()
			receive(t, tool.Done())
		}
	}
}
