package connect_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/connect"
	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestAMemberConnectsAClientAndACredentialUnaided(t *testing.T) {
	t.Parallel()
	upstream := mcptest.New(t, mcptest.Tool{Name: "file_issue"})
	h := servicetest.Start(t, `
users: [{email: owner@example.com, role: owner, groups: [finance]}, {email: member@example.com}]
agents: [{name: assistant, level: full}]
sources: [{name: tracker, mcp: {url: "`+upstream.URL+`"}, auth: {per_user: secret}}]
servers: [{name: main, sources: [tracker], agent: assistant}, {name: payroll, agent: assistant, groups: [finance]}]`)
	b := portaltest.Open(t, h, "member@example.com")

	b.Go("/connect")
	b.See("Not connected")
	require.NotContains(t, b.Text(), "payroll")
	b.Check("connect")
	b.Click("Connect a client")
	b.See(h.URL + "/mcp/main")
	b.Check("connect-server")
	b.Click("Make a key")
	b.See("Copy the key now")
	b.Check("connect-key")
	key := h.Bearer(portaltest.Eval[string](b, `document.querySelector("#secret pre").innerText`))

	snippets := connect.SnippetsFor(h.URL, "main", key.Secret)
	tools, err := exec.CommandContext(t.Context(), "sh", "-c", snippets[len(snippets)-1].Text+" --noproxy 127.0.0.1").Output()
	require.NoError(t, err)
	require.Contains(t, string(tools), "tracker__file_issue")

	call := key.Call("main", "tracker__file_issue", `{}`)
	b.Go(call.ApprovalURL)
	b.Click("Connect tracker")
	b.See("A call is waiting for this")
	b.Check("connect-gate")
	b.Fill("Your token", "my-own-secret")
	b.Press("\r")
	b.See("tracker is connected.")
	require.Equal(t, store.CallSucceeded, key.Await(call.ID).Status)
	require.Equal(t, "Bearer my-own-secret", upstream.Calls()[0].Header.Get("Authorization"))
}
