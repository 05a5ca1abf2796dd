package oauth

import (
	"cmp"
	"context"
	"crypto/hmac"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/store"
)

// maxRedirectBytes bounds all of a client's redirect addresses together, since they travel in its id.
const maxRedirectBytes = 1024

var (
	responseTypes = []oidc.ResponseType{oidc.ResponseTypeCode}
	grantTypes    = []oidc.GrantType{oidc.GrantTypeCode, oidc.GrantTypeRefreshToken}
	authMethods   = []oidc.AuthMethod{oidc.AuthMethodNone, oidc.AuthMethodBasic, oidc.AuthMethodPost}

	// unsafeSchemes run or read something in the browser instead of opening an application.
	unsafeSchemes = []string{"", "about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "view-source", "ws", "wss"}
)

// clientIDs makes a client's id hold its registration. Anybody may register, and this way it stores nothing.
var clientIDs = store.Ticket[client]{Name: "oauth client"}

// client is a registered MCP client. Everything in it is the client's own claim.
type client struct {
	Name      string          `json:"n"`
	Redirects []string        `json:"r"`
	Method    oidc.AuthMethod `json:"m"`

	id string
}

// register is dynamic client registration (RFC 7591).
func (s *Server) register(c *gin.Context) {
	refuse := func(code, description string) {
		c.JSON(http.StatusBadRequest, oauthex.ClientRegistrationError{ErrorCode: code, ErrorDescription: description})
	}
	var asked struct {
		Name      string          `json:"client_name"`
		Redirects []string        `json:"redirect_uris"`
		Method    oidc.AuthMethod `json:"token_endpoint_auth_method"`
	}
	if json.UnmarshalRead(c.Request.Body, &asked) != nil {
		refuse("invalid_client_metadata", "The body must be a JSON object of client metadata, of at most 16 KiB.")
		return
	}
	registered := client{Name: cmp.Or(asked.Name, "An MCP client"), Redirects: asked.Redirects, Method: cmp.Or(asked.Method, oidc.AuthMethodBasic)}
	if err := account.CheckName("client_name", registered.Name); err != nil {
		refuse("invalid_client_metadata", err.Error())
		return
	}
	if !slices.Contains(authMethods, registered.Method) {
		refuse("invalid_client_metadata", "token_endpoint_auth_method must be none, client_secret_basic or client_secret_post.")
		return
	}
	if len(asked.Redirects) == 0 || len(strings.Join(asked.Redirects, " ")) > maxRedirectBytes || slices.ContainsFunc(asked.Redirects, unsafeRedirect) {
		refuse("invalid_redirect_uri",
			"redirect_uris must be https, loopback http or an application's own scheme, without a fragment or a user, and 1,024 bytes in all.")
		return
	}
	id, err := clientIDs.Seal(s.store, registered)
	if err != nil {
		problem.Abort(c, err)
		return
	}
	answer := registration{
		ClientID: id, IssuedAt: time.Now().Unix(), Name: registered.Name, Redirects: registered.Redirects, Method: registered.Method,
		GrantTypes: grantTypes, ResponseTypes: responseTypes, Scope: scope,
	}
	if registered.Method != oidc.AuthMethodNone {
		answer.Secret = s.secretOf(id)
	}
	c.JSON(http.StatusCreated, answer)
}

type registration struct {
	ClientID        string              `json:"client_id"`
	IssuedAt        int64               `json:"client_id_issued_at"`
	Secret          string              `json:"client_secret,omitempty"`
	SecretExpiresAt int64               `json:"client_secret_expires_at"`
	Name            string              `json:"client_name"`
	Redirects       []string            `json:"redirect_uris"`
	Method          oidc.AuthMethod     `json:"token_endpoint_auth_method"`
	GrantTypes      []oidc.GrantType    `json:"grant_types"`
	ResponseTypes   []oidc.ResponseType `json:"response_types"`
	Scope           string              `json:"scope"`
}

func unsafeRedirect(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.User != nil || strings.Contains(address, "#") || slices.Contains(unsafeSchemes, u.Scheme) ||
		!strings.HasPrefix(address, u.Scheme+":") || strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }) {
		return true
	}
	_, loopback := op.HTTPLoopbackOrLocalhost(address)
	return u.Scheme == "http" && !loopback || u.Scheme == "https" && u.Hostname() == ""
}

func (s *Server) secretOf(clientID string) string {
	return hex.EncodeToString(s.store.Digest([]byte("oauth client secret"), []byte(clientID)))
}

func (s *Server) client(id string) (*client, error) {
	found := clientIDs.Open(s.store, id)
	if found == nil {
		return nil, op.NewStatusError(oidc.ErrInvalidClient().WithDescription("the client is not registered here"), http.StatusUnauthorized)
	}
	found.id = id
	return found, nil
}

// VerifyClient implements op.Server.
func (s *Server) VerifyClient(_ context.Context, r *op.Request[op.ClientCredentials]) (op.Client, error) {
	found, err := s.client(r.Data.ClientID)
	if err != nil {
		return nil, err
	}
	if found.Method != oidc.AuthMethodNone && !hmac.Equal([]byte(r.Data.ClientSecret), []byte(s.secretOf(found.id))) {
		return nil, op.NewStatusError(oidc.ErrInvalidClient().WithDescription("the client secret is wrong"), http.StatusUnauthorized)
	}
	return found, nil
}

// The methods of op.Client. Every client counts as native, which lets a loopback address change its port.

func (c *client) GetID() string                                              { return c.id }
func (c *client) RedirectURIs() []string                                     { return c.Redirects }
func (c *client) AuthMethod() oidc.AuthMethod                                { return c.Method }
func (*client) ApplicationType() op.ApplicationType                          { return op.ApplicationTypeNative }
func (*client) ResponseTypes() []oidc.ResponseType                           { return responseTypes }
func (*client) GrantTypes() []oidc.GrantType                                 { return grantTypes }
func (*client) IsScopeAllowed(name string) bool                              { return name == scope }
func (*client) AccessTokenType() op.AccessTokenType                          { return op.AccessTokenTypeBearer }
func (*client) PostLogoutRedirectURIs() []string                             { return nil }
func (*client) LoginURL(string) string                                       { return ConsentPath }
func (*client) IDTokenLifetime() time.Duration                               { return 0 }
func (*client) DevMode() bool                                                { return false }
func (*client) IDTokenUserinfoClaimsAssertion() bool                         { return false }
func (*client) ClockSkew() time.Duration                                     { return 0 }
func (*client) RestrictAdditionalIdTokenScopes() func([]string) []string     { return slices.Clone } //nolint:revive // The library's name.
func (*client) RestrictAdditionalAccessTokenScopes() func([]string) []string { return slices.Clone }
