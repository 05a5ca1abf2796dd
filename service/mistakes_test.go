package service_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
)

func TestRenamedToolDoesNotSlipItsRule(t *testing.T) {
	o := operate(t, nil)
	o.upstream.SetTools(mcptest.Tool{Name: "pay_v2"}, mcptest.Tool{Name: "work"})
	call := func(tool string) int { return o.key.Post("/v1/calls", `{"server":"main","tool":"`+tool+`"}`).Status }
	for _, source := range []string{"up", "other"} {
		require.Eventually(t, func() bool {
			return strings.Contains(o.admin.Post("/v1/sources/"+source+"/test", "").Body, `"changes":2`)
		}, 20*time.Second, 50*time.Millisecond)
	}
	require.Equal(t, http.StatusOK, call("other__pay_v2"))
	require.Equal(t, http.StatusNotFound, call("up__pay_v2"))
}

func TestGatewayTimeoutLeavesAWriteUnknown(t *testing.T) {
	o := operate(t, nil)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGatewayTimeout) }))
	defer gateway.Close()
	o.Apply(`
sources:
  - name: api
    tools: [{name: write, http: {method: POST, url: "` + gateway.URL + `"}}, {name: read, http: {method: GET, url: "` + gateway.URL + `"}}]
servers: [{name: main, sources: [api]}]`)
	require.Equal(t, store.CallUnknown, o.key.Call("main", "api__write", `{}`).Status)
	require.Equal(t, store.CallFailed, o.key.Call("main", "api__read", `{}`).Status)
}

func TestFilesNeverReachTheDataDirectory(t *testing.T) {
	o := operate(t, nil)
	root := t.TempDir()
	o.Apply(`{sources: [{name: disk, builtin: {kind: files, root: "` + root + `"}}], servers: [{name: main, sources: [disk]}]}`)
	require.Equal(t, store.CallSucceeded, o.key.Call("main", "disk__ls", `{}`).Status)
	dir, err := datadir.Open(t.Context(), filepath.Join(root, "deep", "data"))
	require.NoError(t, err)
	defer dir.Close()
	require.Contains(t, string(o.key.Call("main", "disk__ls", `{}`).Result), "overlaps Holdpoint's data directory")
}

func TestSlipsOfTheHandAreRefused(t *testing.T) {
	o := operate(t, nil)
	for text, says := range map[string]string{
		`servers: [{name: main, sources: [up], rules: [{match: {tool: pay}, actions: [{hold: {approvers: []}}]}]}]`:     "the list is empty",
		`servers: [{name: main, sources: [up], rules: [{match: {tool: pay, behaviour: read}, actions: [{hold: {}}]}]}]`: "the rest of this match rules it out",
		`sources: [{name: up, mcp: {url: "https://example.com", headers: {Authorization: Bearer $TOKEN}}}]`:             "${TOKEN}",
	} {
		_, err := o.Manage.Apply(t.Context(), identity.DataDir(o.Workspace), config.Input{Text: text}, false)
		require.ErrorContains(t, err, says)
	}
	o.admin.Post("/v1/keys", `{"agent":"helper","tools":["pu__*"]}`).Want(http.StatusUnprocessableEntity)

	o.Apply(`agents: [{name: careful}]`)
	call := o.Key("member@example.com", "careful").Call("main", "up__work", `{"amount":1}`)
	o.admin.Decide(call.ApprovalID, `{"decision":"approve","scope":"always","free":["amont"]}`).Want(http.StatusUnprocessableEntity)
	o.admin.Decide(call.ApprovalID, `{"decision":"approve","scope":"always","free":["amount"]}`).Want(http.StatusOK)

	_, _, err := config.Validate(config.Input{Text: `servers: [{name: main, rules: [{actions: [{webhook: {url: <stored>}}]}]}]`})
	require.NoError(t, err)
}
