// Package oauth is the OAuth 2.1 authorization server with which MCP clients get a token for one server.
//
// A token takes a person's consent in the portal and PKCE. It acts as a key with the server's agent,
// works only at that server's MCP address, and can never decide.
package oauth

import (
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/store"
)

// ConsentPath is the portal page that asks the person, with the request in ?request=.
const ConsentPath = "/oauth/consent"

const (
	metadataPath  = "/.well-known/oauth-authorization-server"
	registerPath  = "/oauth/register"
	authorizePath = "/oauth/authorize"
	tokenPath     = "/oauth/token" //nolint:gosec // A path.
	revokePath    = "/oauth/revoke"
	mcpPath       = "/mcp/"

	// scope is the only one, and is granted whatever a client asks for.
	scope = "mcp"

	maxBody = 16 << 10
)

// Server answers the protocol's endpoints. The library parses and checks requests; the methods here keep the state.
type Server struct {
	op.UnimplementedServer
	guard    *auth.Guard
	accounts *account.Service
	store    *store.Store
}

// New returns the server.
func New(guard *auth.Guard, s *store.Store) *Server {
	return &Server{guard: guard, accounts: guard.Accounts(), store: s}
}

// Mount adds the routes. They read no cookie, so clients that run in a browser may call them from any site.
func (s *Server) Mount(router gin.IRoutes) {
	// The library logs its routes as it adds them, which would clutter every start.
	library := sync.OnceValue(func() http.Handler {
		return op.RegisterServer(s, op.Endpoints{
			Authorization: op.NewEndpoint(authorizePath), Token: op.NewEndpoint(tokenPath), Revocation: op.NewEndpoint(revokePath),
		}, op.WithServerCORSOptions(nil))
	})
	protocol := func(c *gin.Context) { library().ServeHTTP(c.Writer, c.Request) }

	for _, route := range []struct {
		method, path string
		handler      gin.HandlerFunc
	}{
		{http.MethodGet, metadataPath, s.metadata},
		{http.MethodGet, auth.ResourceMetadataPath + mcpPath + ":server", s.resourceMetadata},
		{http.MethodPost, registerPath, s.register},
		{http.MethodGet, authorizePath, protocol},
		{http.MethodPost, tokenPath, protocol},
		{http.MethodPost, revokePath, protocol},
	} {
		router.Handle(route.method, route.path, open, route.handler)
		router.OPTIONS(route.path, open, func(c *gin.Context) { c.Status(http.StatusNoContent) })
	}
}

func open(c *gin.Context) {
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxBody)
	c.Header("Cache-Control", "no-store")
	c.Header("Access-Control-Allow-Origin", "*")
	c.Header("Access-Control-Allow-Headers", "Authorization, Content-Type, MCP-Protocol-Version")
}

// metadata is RFC 8414's document. The libraries' types write an empty jwks_uri, which strict clients refuse.
type metadata struct {
	Issuer                string                     `json:"issuer"`
	AuthorizationEndpoint string                     `json:"authorization_endpoint"`
	TokenEndpoint         string                     `json:"token_endpoint"`
	RegistrationEndpoint  string                     `json:"registration_endpoint"`
	RevocationEndpoint    string                     `json:"revocation_endpoint"`
	Scopes                []string                   `json:"scopes_supported"`
	ResponseTypes         []oidc.ResponseType        `json:"response_types_supported"`
	GrantTypes            []oidc.GrantType           `json:"grant_types_supported"`
	TokenAuthMethods      []oidc.AuthMethod          `json:"token_endpoint_auth_methods_supported"`
	RevocationAuthMethods []oidc.AuthMethod          `json:"revocation_endpoint_auth_methods_supported"`
	ChallengeMethods      []oidc.CodeChallengeMethod `json:"code_challenge_methods_supported"`
	SendsIssuer           bool                       `json:"authorization_response_iss_parameter_supported"`
}

func (s *Server) metadata(c *gin.Context) {
	c.JSON(http.StatusOK, metadata{
		Issuer: s.guard.URL(""), AuthorizationEndpoint: s.guard.URL(authorizePath), TokenEndpoint: s.guard.URL(tokenPath),
		RegistrationEndpoint: s.guard.URL(registerPath), RevocationEndpoint: s.guard.URL(revokePath),
		Scopes: []string{scope}, ResponseTypes: responseTypes, GrantTypes: grantTypes,
		TokenAuthMethods: authMethods, RevocationAuthMethods: authMethods,
		ChallengeMethods: []oidc.CodeChallengeMethod{oidc.CodeChallengeMethodS256}, SendsIssuer: true,
	})
}

// resourceMetadata answers for any name, so that a stranger cannot learn which servers exist.
func (s *Server) resourceMetadata(c *gin.Context) {
	c.JSON(http.StatusOK, oauthex.ProtectedResourceMetadata{
		Resource: s.guard.URL(mcpPath + url.PathEscape(c.Param("server"))), AuthorizationServers: []string{s.guard.URL("")},
		ScopesSupported: []string{scope}, BearerMethodsSupported: []string{"header"}, ResourceName: "Holdpoint",
	})
}

// serverOf returns the server that a request's resource parameter names (RFC 8707), or nothing when it has none.
func (s *Server) serverOf(form url.Values) (string, error) {
	resources := form["resource"]
	if len(resources) == 0 {
		return "", nil
	}
	name, ours := strings.CutPrefix(strings.TrimSuffix(resources[0], "/"), s.guard.URL(mcpPath))
	if !ours || len(resources) > 1 || name == "" || url.PathEscape(name) != name {
		return "", oidc.ErrInvalidTarget().WithDescription("resource must be one address of the form %sSERVER", s.guard.URL(mcpPath))
	}
	return name, nil
}
