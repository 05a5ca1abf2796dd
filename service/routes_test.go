package service_test

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/sso"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

// openRoutes are all the routes that need no credential. Adding one here is a decision, so give its reason.
var openRoutes = regexp.MustCompile(`^(` + strings.Join([]string{
	`GET /(healthz|readyz|openapi\.json|assets/.*)`, // nothing of any workspace
	`GET /metrics`, // scraped without a credential
	`(GET|POST) /(sign-in.*|sign-out)|(POST|DELETE) /v1/sessions.*`,        // where a credential is got or given up
	`(GET|POST) /(setup|invitation|reset)`,                                 // the link is the credential
	`\w+ /(\.well-known/oauth-.*|oauth/(register|authorize|token|revoke))`, // OAuth's own checks apply
}, "|") + `)$`)

// plainRoutes gives the access of the routes outside the OpenAPI document. Any other must be a signed-in page.
var plainRoutes = []struct{ path, access string }{
	{"/mcp/", "mcp"},
	{"/agui/", "key"},
	{"/a2a/", "key"},
	{"/temporal/", "admin page"},
	{"/settings/users", "admin page"},
	{"/settings/groups", "admin page"},
	{"/settings/autonomy", "admin page"},
	{"/start", "admin page"},
	{"/unknown-calls", "admin page"},
}

var parameter = regexp.MustCompile(`[:*]\w+|\{\w+\}`)

const (
	insider = "insider@example.com"
	member  = "member@example.com"
)

// Everything that has a name is called thing, so that one value fits every path.
func startWithEveryRoute(t *testing.T) *servicetest.Holdpoint {
	upstream := mcptest.New(t, mcptest.Tool{Name: "confidential"})
	return servicetest.Start(t, `
users: [{email: `+insider+`, role: owner}, {email: `+member+`}]
agents: [{name: thing}]
sources: [{name: thing, mcp: {url: "`+upstream.URL+`"}}]
servers: [{name: thing, sources: [thing], agent: thing}]`, func(o *service.Options) {
		o.TemporalUI = http.NotFoundHandler()
		o.SignIn.OIDC = sso.Config{Issuer: upstream.URL, ClientID: "holdpoint"}
	})
}

func accessOf(h *servicetest.Holdpoint, route gin.RouteInfo) string {
	for path, item := range h.API.OpenAPI().Paths {
		op := map[string]*huma.Operation{"GET": item.Get, "POST": item.Post, "PUT": item.Put, "PATCH": item.Patch, "DELETE": item.Delete}[route.Method]
		if op != nil && parameter.ReplaceAllString(path, "_") == parameter.ReplaceAllString(route.Path, "_") {
			return op.Extensions[auth.AccessExtension].(string)
		}
	}
	for _, plain := range plainRoutes {
		if strings.HasPrefix(route.Path, plain.path) {
			return plain.access
		}
	}
	return "page"
}

// ask returns a reply's status and body, with being sent to sign in as 401. It leaves a stream unread.
func ask(t *testing.T, as *servicetest.Client, method, path, body string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, as.URL+path, strings.NewReader(body))
	require.NoError(t, err)
	req.Header = as.With("Content-Type", "application/json").Header
	resp, err := http.DefaultTransport.RoundTrip(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	if strings.HasPrefix(resp.Header.Get("Location"), auth.SignInPath) {
		return http.StatusUnauthorized, ""
	}
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		return resp.StatusCode, ""
	}
	text, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, string(text)
}

func TestEveryRouteRefusesEveryCredentialThatItShould(t *testing.T) {
	t.Parallel()
	h := startWithEveryRoute(t)
	revoked := h.Key(insider, "thing")
	h.DataDir().Do(http.MethodDelete, "/v1/keys/"+revoked.ID, "").Want(http.StatusNoContent)

	const (
		keys    = `key|key_or_person:.*|mcp`
		persons = `(person|admin|key_or_person):`
	)
	credentials := []struct {
		name   string
		client *servicetest.Client
		admits string
	}{
		{"none", h.Anonymous(), ``},
		{"a made-up token", h.Bearer("hpt_nothing"), ``},
		{"a made-up session", h.Anonymous().With("Cookie", "holdpoint_session=hps_nothing"), ``},
		{"a revoked key", revoked, ``},
		{"an owner's key", h.Key(insider, "thing"), keys},
		{"a key in a signed-in browser", h.Key(insider, "thing").With("Cookie", h.Session(insider).Header.Get("Cookie")), keys},
		{"an owner's OAuth token", h.Bearer(h.OAuthToken(h.OAuthClient(), insider, "thing").AccessToken), `mcp`},
		{"a token to read", h.Token(insider, identity.Read), persons + `read`},
		{"a token to manage", h.Token(insider, identity.Manage), persons + `(read|manage)`},
		{"a token to decide", h.Token(insider, identity.Decide), persons + `(read|decide)`},
		{"the data directory", h.DataDir(), persons + `(read|manage)`},
		{"a member's token", h.Token(member, identity.Manage, identity.Decide), `(person|key_or_person):.*`},
		{"a member's browser", h.Session(member), `(person|key_or_person):.*|page`},
		{"an owner's browser", h.Session(insider), persons + `.*|page|admin page`},
	}
	crossSite := h.Session(insider).With("Sec-Fetch-Site", "cross-site")
	oldBrowser := h.Session(insider).With("Origin", "https://elsewhere.example.com")

	for _, route := range h.Router.Routes() {
		name, access := route.Method+" "+route.Path, accessOf(h, route)
		path := parameter.ReplaceAllString(route.Path, "absent")
		if access == "mcp" {
			path = parameter.ReplaceAllString(route.Path, "thing")
		}
		open := openRoutes.MatchString(name)
		if !slices.Contains([]string{"GET", "HEAD", "OPTIONS"}, route.Method) && (!open || !strings.HasPrefix(path, "/oauth/")) {
			for _, client := range []*servicetest.Client{crossSite, oldBrowser} {
				if status, _ := ask(t, client, route.Method, path, "{}"); status != http.StatusForbidden {
					t.Errorf("%s answers %d to another site", name, status)
				}
			}
		}
		if open {
			continue
		}
		for _, credential := range credentials {
			status, body := ask(t, credential.client, route.Method, path, "{}")
			refused := status == http.StatusUnauthorized || status == http.StatusForbidden
			switch admitted := regexp.MustCompile(`^(` + credential.admits + `)$`).MatchString(access); {
			case !admitted && !refused:
				t.Errorf("%s (%s) answers %d to %s", name, access, status, credential.name)
			case admitted && (status == http.StatusUnauthorized || status == http.StatusInternalServerError):
				t.Errorf("%s (%s) answers %d to %s: %s", name, access, status, credential.name, body)
			}
		}
	}
}

func TestNoRouteCrossesWorkspaces(t *testing.T) {
	t.Parallel()
	h := startWithEveryRoute(t)
	key, token, inside := h.Key(insider, "thing"), h.Token(insider, identity.Read), h.Session(insider)
	call := key.Call("thing", "thing__confidential", `{"note": "confidential"}`)
	require.Equal(t, store.CallPending, call.Status)
	values := []string{"thing", insider, call.ID, call.ApprovalID, key.ID, token.ID, h.Policy.Workspace("default").Users[insider].ID}
	before := h.Policy.Workspace("default").Version

	const outsider = "outsider@example.com"
	require.NoError(t, h.Manage.CreateWorkspace(t.Context(), identity.DataDir("default"), "other", outsider))
	other := h.In("other")
	other.Apply(`agents: [{name: stranger}]`)
	outsiders := []*servicetest.Client{other.Key(outsider, "stranger"), other.Session(outsider), other.Token(outsider, identity.Manage, identity.Decide)}
	require.Equal(t, "wrong_workspace", outsiders[2].With(auth.WorkspaceHeader, "default").Get("/v1/me").Code())

	for _, route := range h.Router.Routes() {
		if openRoutes.MatchString(route.Method + " " + route.Path) {
			continue
		}
		for i, value := range values {
			if i > 0 && !parameter.MatchString(route.Path) {
				break
			}
			path := parameter.ReplaceAllString(route.Path, value)
			for _, client := range outsiders {
				status, body := ask(t, client, route.Method, path, `{"decision": "approve"}`)
				leaked := strings.Contains(body, "confidential") || strings.Contains(body, member)
				// Ending an MCP session succeeds whether or not there is one.
				found := path != route.Path && status < http.StatusMultipleChoices && route.Method+route.Path != "DELETE/mcp/:server"
				if leaked || found {
					t.Errorf("%s %s answers %d to another workspace: %.300s", route.Method, path, status, body)
				}
			}
		}
	}
	require.Equal(t, store.GatePending, inside.Gate(call.ApprovalID).Status)
	token.Get("/v1/me").Want(http.StatusOK)
	require.Equal(t, before, h.Policy.Workspace("default").Version)
}
