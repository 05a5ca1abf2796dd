package credentials

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	mcpauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/snapshot"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource"

// client is how Holdpoint asks for one user's tokens. ID and Secret are set only when it registered itself;
// a configured client is read from the source each time, so that its secret can be rotated.
type client struct {
	TokenURL string `json:"token_url"`
	Resource string `json:"resource,omitempty"`
	ID       string `json:"id,omitempty"`
	Secret   string `json:"secret,omitempty"`
}

func (c client) options(options ...oauth2.AuthCodeOption) []oauth2.AuthCodeOption {
	if c.Resource != "" {
		return append(options, oauth2.SetAuthURLParam("resource", c.Resource))
	}
	return options
}

type discovered struct {
	client       client
	authorizeURL string
	scopes       []string
	issuer       string
	namesItself  bool
}

// discover completes a source's OAuth settings from an MCP server's metadata, and registers a client if it has none.
func (s *Service) discover(ctx context.Context, src *snapshot.Source) (*discovered, error) {
	auth := src.Doc.Auth
	found := &discovered{client: client{TokenURL: auth.TokenURL}, authorizeURL: auth.AuthorizeURL, scopes: auth.Scopes}
	if auth.AuthorizeURL != "" && auth.TokenURL != "" && auth.ClientID != "" {
		return found, nil
	}
	incomplete := fault.New(fault.Unavailable, "source_oauth_failed",
		"%s does not say how to sign in to it. Its owner can set authorize_url, token_url and client_id.", src.Doc.Name)
	if src.Doc.MCP == nil || src.Doc.MCP.URL == "" {
		return nil, incomplete
	}
	web := s.httpClient(src)
	resource := protectedResource(ctx, web, src.Doc.MCP.URL)
	server, err := mcpauth.GetAuthServerMetadata(ctx, resource.AuthorizationServers[0], web)
	if err != nil || server == nil || netguard.CheckURL(server.AuthorizationEndpoint) != nil {
		return nil, incomplete
	}
	found.authorizeURL, found.issuer, found.namesItself = cmp.Or(auth.AuthorizeURL, server.AuthorizationEndpoint), server.Issuer, server.AuthorizationResponseIssParameterSupported
	found.client = client{TokenURL: cmp.Or(auth.TokenURL, server.TokenEndpoint), Resource: resource.Resource}
	if len(found.scopes) == 0 {
		found.scopes = resource.ScopesSupported
	}
	if auth.ClientID != "" {
		return found, nil
	}
	registered, err := oauthex.RegisterClient(ctx, server.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "Holdpoint", RedirectURIs: []string{s.callback}, TokenEndpointAuthMethod: "none",
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}, web)
	if err != nil {
		return nil, failed(src, "did not register Holdpoint as a client; the source's owner can set client_id")
	}
	found.client.ID, found.client.Secret = registered.ClientID, registered.ClientSecret
	return found, nil
}

// protectedResource returns an MCP server's metadata (RFC 9728), with at least one authorization server.
// A server that has none, as in older revisions of MCP, is its own.
func protectedResource(ctx context.Context, web *http.Client, address string) *oauthex.ProtectedResourceMetadata {
	u, _ := url.Parse(address) // It was checked when the source was saved.
	origin := u.Scheme + "://" + u.Host
	// The query is left out because it may hold the owner's key.
	resource, path := origin+u.EscapedPath(), strings.TrimSuffix(u.EscapedPath(), "/")
	for _, try := range []struct{ metadata, resource string }{
		{challengedWith(ctx, web, resource), resource},
		{origin + resourceMetadataPath + path, resource},
		{origin + resourceMetadataPath, resource},
		{origin + resourceMetadataPath, origin},
	} {
		if try.metadata == "" {
			continue
		}
		if found, err := oauthex.GetProtectedResourceMetadata(ctx, try.metadata, try.resource, web); err == nil && len(found.AuthorizationServers) > 0 {
			return found
		}
	}
	return &oauthex.ProtectedResourceMetadata{Resource: resource, AuthorizationServers: []string{origin}}
}

// challengedWith returns the address of the metadata that the server names when it refuses a stranger, if any.
func challengedWith(ctx context.Context, web *http.Client, address string) string {
	req, err := netguard.NewRequest(ctx, http.MethodGet, address, nil)
	if err != nil {
		return ""
	}
	resp, err := web.Do(req)
	if err != nil {
		return ""
	}
	defer resp.Body.Close()
	challenges, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate"))
	for _, challenge := range challenges {
		if metadata := challenge.Params["resource_metadata"]; metadata != "" {
			return metadata
		}
	}
	return ""
}

func (s *Service) bound(ctx context.Context, src *snapshot.Source) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, s.httpClient(src)), requestTimeout)
}

func (s *Service) httpClient(src *snapshot.Source) *http.Client {
	web := s.public.Standard()
	web.Transport = guarded{s, src}
	return web
}

// guarded reaches a private address only on a host that an admin chose for the source,
// since the rest of what discovery finds is the source's own say.
type guarded struct {
	*Service
	src *snapshot.Source
}

func (g guarded) RoundTrip(req *http.Request) (*http.Response, error) {
	chosen := []string{g.src.Doc.Auth.TokenURL}
	if mcp := g.src.Doc.MCP; mcp != nil {
		chosen = append(chosen, mcp.URL)
	}
	for _, address := range chosen {
		if u, err := url.Parse(address); err == nil && u.Hostname() == req.URL.Hostname() && g.src.MayReachPrivate(address) &&
			// On the source's own machine any port will do, but a member's token_url must not borrow that trust.
			(u.Host == req.URL.Host || g.src.Doc.Auth.TokenURL == "") {
			return g.trusted.Do(req)
		}
	}
	return g.public.Do(req)
}
