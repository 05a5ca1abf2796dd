package oauth_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const member = "member@example.com"

func start(t *testing.T) *servicetest.Holdpoint {
	upstream := mcptest.New(t, mcptest.Tool{Name: "pay"})
	return servicetest.Start(t, `
users: [{email: owner@example.com, role: owner, groups: [finance]}, {email: `+member+`}]
agents: [{name: assistant}]
sources: [{name: bank, mcp: {url: "`+upstream.URL+`"}}]
servers:
  - {name: main, sources: [bank], agent: assistant, on_pause: hold}
  - {name: second, sources: [bank], agent: assistant}
  - {name: finance, sources: [bank], agent: assistant, groups: [finance]}
  - {name: bare, sources: [bank]}`)
}

// works reports whether an access token gets in at a server's MCP address.
func works(h *servicetest.Holdpoint, server string, token *oauth2.Token) bool {
	return h.Bearer(token.AccessToken).With("Accept", "application/json, text/event-stream").
		Post("/mcp/"+server, `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`).Status == http.StatusOK
}

func refresh(t *testing.T, client *oauth2.Config, token *oauth2.Token) (*oauth2.Token, error) {
	return client.TokenSource(t.Context(), &oauth2.Token{RefreshToken: token.RefreshToken}).Token()
}

func resource(h *servicetest.Holdpoint, server string) oauth2.AuthCodeOption {
	return oauth2.SetAuthURLParam("resource", h.URL+"/mcp/"+server)
}

func TestTokenWorksOnlyAtItsServerUntilItExpires(t *testing.T) {
	t.Parallel()
	h := start(t)
	client := h.OAuthClient()
	token := h.OAuthToken(client, member, "main")
	require.True(t, works(h, "main", token))
	require.False(t, works(h, "second", token))
	require.False(t, works(h, "main", &oauth2.Token{AccessToken: token.RefreshToken}))
	_, err := refresh(t, client, &oauth2.Token{RefreshToken: token.AccessToken})
	require.ErrorContains(t, err, "invalid_grant")
	_, err = refresh(t, h.OAuthClient(), token)
	require.ErrorContains(t, err, "invalid_grant", "another client")

	storetest.Exec(t, h.Options.DatabaseURL, `UPDATE oauth_tokens SET expires_at = now() WHERE expires_at < now() + interval '1 day'`)
	require.False(t, works(h.Replica(), "main", token))
}

func TestRefreshRotatesAndALateRepeatEndsTheConsent(t *testing.T) {
	t.Parallel()
	h := start(t)
	client := h.OAuthClient()
	first := h.OAuthToken(client, member, "main")
	second, err := refresh(t, client, first)
	require.NoError(t, err)
	require.NotEqual(t, first.RefreshToken, second.RefreshToken)

	usedAt := func(when string) {
		storetest.Exec(t, h.Options.DatabaseURL, `UPDATE oauth_tokens SET used_at = now() + $1::interval WHERE used_at IS NOT NULL`, when)
		_, err = refresh(t, client, first)
		require.ErrorContains(t, err, "invalid_grant")
	}
	usedAt("1 hour")
	require.True(t, works(h, "main", second), "a client's own race costs it nothing")
	usedAt("-1 minute")
	require.False(t, works(h, "main", second))
	_, err = refresh(t, client, second)
	require.ErrorContains(t, err, "invalid_grant")
}

func TestRevokingEitherTokenEndsBoth(t *testing.T) {
	t.Parallel()
	h := start(t)
	client := h.OAuthClient()
	token := h.OAuthToken(client, member, "main")
	revoke := func(by *oauth2.Config, token string) {
		h.Anonymous().Submit("/oauth/revoke", "client_id", by.ClientID, "token", token).Want(http.StatusOK)
	}
	revoke(h.OAuthClient(), token.RefreshToken)
	revoke(client, "nothing")
	require.True(t, works(h, "main", token))
	revoke(client, token.RefreshToken)
	revoke(client, token.AccessToken)
	require.False(t, works(h, "main", token))
}

func TestCodeIsBoundToItsRequestAndWorksOnce(t *testing.T) {
	t.Parallel()
	h := start(t)
	client, verifier := h.OAuthClient(), oauth2.GenerateVerifier()
	client.RedirectURL = "http://127.0.0.1:49152/callback"
	address := client.AuthCodeURL("a state", oauth2.S256ChallengeOption(verifier), resource(h, "main"))
	require.Equal(t, "access_denied", h.Session(member).Consent(address, "deny").Query().Get("error"))
	back := h.Session(member).Consent(address, "allow").Query()
	require.Equal(t, []string{"a state", h.URL}, []string{back.Get("state"), back.Get("iss")})

	for name, wrong := range map[string]oauth2.AuthCodeOption{
		"verifier": oauth2.VerifierOption(oauth2.GenerateVerifier()), "no verifier": oauth2.VerifierOption(""),
		"client": oauth2.SetAuthURLParam("client_id", "unknown"), "redirect": oauth2.SetAuthURLParam("redirect_uri", "http://127.0.0.1/callback"),
		"resource": resource(h, "second"),
	} {
		exchanger := *client
		if name == "client" {
			exchanger.ClientID = h.OAuthClient().ClientID
		}
		_, err := exchanger.Exchange(t.Context(), back.Get("code"), oauth2.VerifierOption(verifier), wrong)
		require.ErrorContains(t, err, "invalid_", name)
	}
	token, err := client.Exchange(t.Context(), back.Get("code"), oauth2.VerifierOption(verifier))
	require.NoError(t, err)
	require.True(t, works(h, "main", token))
	_, err = client.Exchange(t.Context(), back.Get("code"), oauth2.VerifierOption(verifier))
	require.ErrorContains(t, err, "invalid_grant")
	require.False(t, works(h, "main", token))
}

func TestBadRequestsNeverRedirect(t *testing.T) {
	t.Parallel()
	h := start(t)
	client, pkce := h.OAuthClient(), oauth2.S256ChallengeOption(oauth2.GenerateVerifier())
	for _, wrong := range [][2]string{
		{"code_challenge", ""}, {"code_challenge_method", "plain"}, {"response_type", "token"}, {"client_id", "unknown"},
		{"resource", "https://elsewhere.example.com/mcp/main"}, {"state", strings.Repeat("s", 3000)},
		{"redirect_uri", "https://elsewhere.example.com/callback"}, {"redirect_uri", "http://127.0.0.1/other"},
		{"redirect_uri", "http://127.0.0.1%2Fcallback%23@elsewhere.example.com/"},
	} {
		response := h.Anonymous().Get(strings.TrimPrefix(client.AuthCodeURL("s", pkce, oauth2.SetAuthURLParam(wrong[0], wrong[1])), h.URL))
		require.Contains(t, []int{http.StatusBadRequest, http.StatusUnauthorized}, response.Status, wrong)
	}
}

func TestConsentTakesAServerThatIsOpenAndNamesAnAgent(t *testing.T) {
	t.Parallel()
	h := start(t)
	client, browser, pkce := h.OAuthClient(), h.Session(member), oauth2.S256ChallengeOption(oauth2.GenerateVerifier())
	page := browser.Get(strings.TrimPrefix(client.AuthCodeURL("s", pkce), h.URL)).Location()
	offered := browser.Get(page.RequestURI()).Want(http.StatusOK).Body
	for server, status := range map[string]int{
		"main": http.StatusSeeOther, "finance": http.StatusForbidden, "bare": http.StatusConflict, "absent": http.StatusUnprocessableEntity,
	} {
		require.Equal(t, server == "main", strings.Contains(offered, `value="`+server+`"`), server)
		browser.Submit(page.Path, "request", page.Query().Get("request"), "answer", "allow", "server", server).Want(status)
	}
}

func TestRegistration(t *testing.T) {
	t.Parallel()
	h := start(t)
	for redirect, ok := range map[string]bool{
		"https://client.example.com/back?a=1": true, "http://localhost:3000/back": true, "editor://extension/back": true,
		"http://client.example.com/back": false, "javascript:alert(1)": false, "JavaScript:alert(1)": false, "/back": false,
		"https://client.example.com/#back": false, "https://trusted.example.com@client.example.com/": false, "HTTP://client.example.com/": false,
	} {
		response := h.Anonymous().Post("/oauth/register", `{"redirect_uris": [`+strconv.Quote(redirect)+`]}`)
		require.Equal(t, ok, response.Status == http.StatusCreated, redirect)
	}

	registered := servicetest.Decode[map[string]any](h.Anonymous().Post("/oauth/register", `{"redirect_uris": ["http://127.0.0.1/callback"]}`))
	client := h.OAuthClient()
	client.ClientID, client.ClientSecret, client.Endpoint.AuthStyle = registered["client_id"].(string), registered["client_secret"].(string), oauth2.AuthStyleInHeader
	token := h.OAuthToken(client, member, "main")
	client.ClientSecret = ""
	_, err := refresh(t, client, token)
	require.ErrorContains(t, err, "invalid_client")
}
