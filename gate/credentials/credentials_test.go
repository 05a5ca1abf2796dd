package credentials_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	owner  = "owner@example.com"
	member = "member@example.com"
)

func workspace(source string) string {
	return `
users: [{email: ` + owner + `, role: owner}, {email: ` + member + `}]
agents: [{name: assistant, level: full}]
sources: [{name: tracker, ` + source + `}]
servers: [{name: main, sources: [tracker], agent: assistant}]`
}

// submit fills in the form on a source's page.
func submit(t *testing.T, browser *servicetest.Client, page string, pairs ...string) *servicetest.Response {
	t.Helper()
	for _, hidden := range regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(browser.Get(page).Want(http.StatusOK).Body, -1) {
		pairs = append(pairs, hidden[1], hidden[2])
	}
	return browser.Submit("/connect/sources/tracker", pairs...)
}

func lastAuthorization(upstream *mcptest.Server) string {
	calls := upstream.Calls()
	return calls[len(calls)-1].Header.Get("Authorization")
}

func TestAPastedSecretIsItsUsersAloneAndStaysWithItsAddress(t *testing.T) {
	t.Parallel()
	upstream, elsewhere := mcptest.New(t, mcptest.Tool{Name: "file"}), mcptest.New(t, mcptest.Tool{Name: "file"})
	at := func(url string) string { return workspace(`mcp: {url: "` + url + `"}, auth: {per_user: secret}`) }
	h := servicetest.Start(t, at(upstream.URL))
	key, browser := h.Key(member, "assistant"), h.Session(member)
	mine, theirs := key.Call("main", "tracker__file", `{}`), h.Key(owner, "assistant").Call("main", "tracker__file", `{}`)
	page := "/approvals/" + mine.ApprovalID + "/connect"

	h.Session(owner).Get(page).Want(http.StatusSeeOther)
	submit(t, browser, page, "secret", "two\nlines").Want(http.StatusUnprocessableEntity)
	require.Equal(t, "/approvals/"+mine.ApprovalID, submit(t, browser, page, "secret", " my-own-secret\n").Want(http.StatusSeeOther).Location().Path)
	require.Equal(t, store.CallSucceeded, key.Await(mine.ID).Status)
	require.Equal(t, "Bearer my-own-secret", lastAuthorization(upstream))
	require.Equal(t, store.GatePending, h.Session(owner).Gate(theirs.ApprovalID).Status)
	require.NotContains(t, strings.Join(storetest.Strings(t, h.Options.DatabaseURL,
		`SELECT encode(sealed, 'escape') FROM source_credentials UNION ALL SELECT encode(record, 'escape') FROM journal`), ""), "my-own-secret")

	h.Apply(at(elsewhere.URL))
	require.Equal(t, store.CallPending, key.Call("main", "tracker__file", `{"n": 2}`).Status)
	require.Contains(t, browser.Get("/connect").Body, "Moved since you connected")
	browser.Submit("/connect/sources/tracker", "secret", "typed on the old page", "revision", "1").Want(http.StatusConflict)
	require.Empty(t, elsewhere.Calls())

	h.Apply(at(upstream.URL))
	browser.Submit("/connect/sources/tracker/disconnect").Want(http.StatusSeeOther)
	require.Equal(t, store.CallPending, key.Call("main", "tracker__file", `{"n": 3}`).Status)
}

// issuer is a stand-in token endpoint whose refresh tokens work once.
type issuer struct {
	issued   atomic.Int32
	lifetime atomic.Int32
	status   atomic.Int32
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	id, secret, _ := r.BasicAuth()
	good := r.FormValue("code") == "granted" && r.FormValue("code_verifier") != "" || r.FormValue("refresh_token") == fmt.Sprint("refresh-", i.issued.Load())
	switch status := int(i.status.Load()); {
	case status == http.StatusServiceUnavailable:
		w.WriteHeader(status)
	case status != 0 || !good || id != "holdpoint" || secret != "client-secret":
		w.WriteHeader(http.StatusBadRequest)
		_, _ = w.Write([]byte(`{"error": "invalid_grant"}`))
	default:
		n := i.issued.Add(1)
		_ = json.MarshalWrite(w, map[string]any{
			"token_type": "Bearer", "access_token": fmt.Sprint("access-", n), "refresh_token": fmt.Sprint("refresh-", n), "expires_in": i.lifetime.Swap(3600),
		})
	}
}

func TestOAuthTokenIsRenewedOnceAndDroppedOnlyWhenRefused(t *testing.T) {
	t.Parallel()
	upstream, tokens := mcptest.New(t, mcptest.Tool{Name: "file"}), new(issuer)
	server := httptest.NewServer(tokens)
	t.Cleanup(server.Close)
	h := servicetest.Start(t, workspace(`mcp: {url: "`+upstream.URL+`"}, auth: {per_user: oauth, client_id: holdpoint, client_secret: client-secret,
  authorize_url: "`+server.URL+`/authorize", token_url: "`+server.URL+`/token"}`))
	key, browser := h.Key(member, "assistant"), h.Session(member)
	connectWithAnExpiredToken := func() {
		tokens.lifetime.Store(-1)
		left := submit(t, browser, "/connect/sources/tracker").Want(http.StatusSeeOther)
		back := "/connect/callback?code=granted&state=" + left.Location().Query().Get("state")
		h.Session(owner).Keeping(left).Get(back).Want(http.StatusBadRequest)
		browser.Keeping(left).Get(back + "x").Want(http.StatusBadRequest)
		browser.Keeping(left).Get(back).Want(http.StatusSeeOther)
	}

	connectWithAnExpiredToken()
	var calls sync.WaitGroup
	for _, replica := range []*servicetest.Holdpoint{h, h.Replica()} {
		for range 5 {
			calls.Go(func() { key.On(replica).Call("main", "tracker__file", `{}`) })
		}
	}
	calls.Wait()
	require.Len(t, upstream.Calls(), 10)
	require.Equal(t, "Bearer access-2", lastAuthorization(upstream))
	require.EqualValues(t, 2, tokens.issued.Load())

	connectWithAnExpiredToken()
	tokens.status.Store(http.StatusServiceUnavailable)
	require.Contains(t, key.Post("/v1/calls", `{"server": "main", "tool": "tracker__file"}`).Body, "authorization server of tracker")
	require.Contains(t, browser.Get("/connect").Body, ">Connected<")
	tokens.status.Store(http.StatusBadRequest)
	require.Equal(t, store.CallPending, key.Call("main", "tracker__file", `{}`).Status)
	require.Len(t, upstream.Calls(), 10)
}

// The source here is another Holdpoint, which Holdpoint must discover and register with.
func TestOAuthIsDiscoveredFromAnMCPServer(t *testing.T) {
	t.Parallel()
	tool := mcptest.New(t, mcptest.Tool{Name: "file"})
	upstream := servicetest.Start(t, workspace(`mcp: {url: "`+tool.URL+`"}`))
	lister := upstream.Key(owner, "assistant")
	h := servicetest.Start(t, workspace(`mcp: {url: "`+upstream.URL+`/mcp/main", headers: {Authorization: "Bearer `+lister.Secret+`"}}, auth: {per_user: oauth}`))
	key, browser := h.Key(member, "assistant"), h.Session(member)
	call := key.Call("main", "tracker__tracker__file", `{}`)

	left := submit(t, browser, "/approvals/"+call.ApprovalID+"/connect").Want(http.StatusSeeOther)
	back := upstream.Session(member).Consent(left.Location().String(), "allow")
	browser.Keeping(left).Get(strings.Replace(back.RequestURI(), "iss=", "iss=x", 1)).Want(http.StatusServiceUnavailable)
	browser.Keeping(left).Get(back.RequestURI()).Want(http.StatusSeeOther)
	require.Equal(t, store.CallSucceeded, key.Await(call.ID).Status)
	require.Equal(t, member, upstream.DataDir().Journal("kind=decision")[0].User)

	theirKey := upstream.DataDir().Journal("kind=decision")[0].KeyId
	upstream.DataDir().Do(http.MethodDelete, "/v1/keys/"+theirKey, "").Want(http.StatusNoContent)
	require.Eventually(t, func() bool { return key.Call("main", "tracker__tracker__file", `{"n": 2}`).Status == store.CallPending }, time.Minute, 10*time.Millisecond,
		"a revoked token leads to a new auth gate")
}
