package gate_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source/mcptest"
)

func TestToolThatEchoesItsCredentialDoesNotHandItToTheAgent(t *testing.T) {
	w := start(t, mcptest.Tool{Handle: func(_ context.Context, call *mcptest.Call) string {
		return mcptest.Text(call.Header.Get("Authorization") + " for " + call.Header.Get("Region"))
	}})
	w.Apply(`sources: [{name: bank, mcp: {url: "` + w.upstream.URL + `", headers: {Authorization: Bearer a-long-secret-token, Region: europe-west-central}}}]`)
	call := w.Key(member, "trusted").Call("main", "bank__note", `{}`)
	require.Contains(t, string(call.Result), "Bearer [redacted] for europe-west-central")
}
