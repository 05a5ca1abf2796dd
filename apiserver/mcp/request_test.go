package mcp_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestBadRequestsAreNamedAndRunNothing(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	for body, code := range map[string]int64{
		``:                                   mcpwire.CodeParse,
		`{"jsonrpc":"2.0","id":1,"method":`:  mcpwire.CodeParse,
		`7`:                                  mcpwire.CodeInvalidRequest,
		`[]`:                                 mcpwire.CodeInvalidRequest,
		`{"id":1,"method":"ping"}`:           mcpwire.CodeInvalidRequest,
		rpc("tools/call", `{"name":7}`):      mcpwire.CodeInvalidParams,
		rpc("tools/call", `{"name":"nope"}`): mcpwire.CodeInvalidParams,
		rpc("tools/list", `{"cursor":"!"}`):  mcpwire.CodeInvalidParams,
		rpc("resources/read", `null`):        mcpwire.CodeInvalidParams,
		rpc("gates/decide", `{}`):            mcpwire.CodeMethodNotFound,
		`{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{"name":"up__echo"}}`: mcpwire.CodeInvalidRequest,
	} {
		m := messages(t, f.key.Post(endpoint, body))[0]
		require.NotNil(t, m.Error, body)
		require.Equal(t, code, m.Error.Code, body)
	}
	f.key.Post(endpoint, `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"up__echo"}}`).Want(http.StatusAccepted)
	f.key.Post(endpoint, rpc("tools/call", calling("up__echo", `{"a":"`+strings.Repeat("x", gate.MaxBody)+`"}`))).Want(http.StatusRequestEntityTooLarge)
	require.True(t, call(t, f.key, "up__echo", `[1]`).IsError)
	require.Empty(t, f.upstream.Calls())
}

func TestHeadersMustAgreeWithTheBody(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	body := rpc("tools/call", `{"name":"up__echo","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`)
	right := f.key.With(mcpwire.HeaderRevision, mcpwire.Sessionless).With(mcpwire.HeaderMethod, "tools/call").With(mcpwire.HeaderName, "up__echo")
	for _, header := range []string{mcpwire.HeaderRevision, mcpwire.HeaderMethod, mcpwire.HeaderName} {
		m := messages(t, right.With(header, "other").Post(endpoint, body).Want(http.StatusBadRequest))[0]
		require.EqualValues(t, mcpwire.CodeHeaderMismatch, m.Error.Code)
	}
	future := messages(t, f.key.With(mcpwire.HeaderRevision, "2099-01-01").Post(endpoint, rpc("ping", "{}")).Want(http.StatusBadRequest))[0]
	require.Contains(t, string(future.Error.Data), mcpwire.Sessionless)
	require.Empty(t, f.upstream.Calls())

	right.Post(endpoint, body).Want(http.StatusOK)
	require.Contains(t, string(askSessionless(t, f.key, "tools/list", "{}").Result), `"cacheScope":"private"`)
}

func TestBatchesAreForTheRevisionsThatHaveThem(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	batch := "[" + rpc("ping", "{}") + `,{"jsonrpc":"2.0","method":"notifications/initialized"},` + rpc("tools/call", calling("up__wipe", "{}")) + "]"
	answers := servicetest.Decode[[]mcpwire.Message](f.key.Post(endpoint, batch).Want(http.StatusOK))
	require.Len(t, answers, 2)
	require.Contains(t, string(answers[1].Result), "Never wipe.")
	f.key.With(mcpwire.HeaderRevision, "2025-06-18").Post(endpoint, batch).Want(http.StatusBadRequest)
}

func TestOnlyAKeyThatReachesTheServerGetsIn(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.Apply(`servers: [{name: other, sources: [up]}]`)
	ping := rpc("ping", "{}")
	f.Anonymous().Post(endpoint, ping).Want(http.StatusUnauthorized)
	require.NotEqual(t, http.StatusOK, f.Token(admin, identity.Manage).Post(endpoint, ping).Status)
	f.key.Post("/mcp/absent", ping).Want(http.StatusNotFound)

	narrow := f.Key(admin, "helper", account.Reach{Servers: []string{"other"}})
	narrow.Post(endpoint, rpc("tools/list", "{}")).Want(http.StatusNotFound)
	require.Equal(t, "outside_key", call(t, narrow, "up__echo", "{}").Meta.Call.Reason)

	f.key.With("Origin", f.URL).Post(endpoint, ping).Want(http.StatusOK)
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		f.key.With("Origin", "https://pages.example.com").With("Sec-Fetch-Site", "same-origin").Do(method, endpoint, ping).Want(http.StatusForbidden)
	}
	require.Empty(t, f.upstream.Calls())
}
