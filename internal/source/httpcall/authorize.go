package httpcall

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/holdpoint/holdpoint/internal/netguard"
)

// authorize adds the credential. A user's own secret goes where the configured one would, or else is a bearer token.
func (c *Client) authorize(req *http.Request, own string) error {
	credential := cmp.Or(c.settings.Credential, &Credential{})
	switch {
	case credential.APIKey != nil:
		return credential.APIKey.add(req, cmp.Or(own, credential.APIKey.Value))
	case credential.Basic != nil:
		username, password, both := strings.Cut(own, ":")
		if !both {
			username, password = credential.Basic.Username, cmp.Or(own, credential.Basic.Password)
		}
		req.SetBasicAuth(username, password)
	case own != "" || credential.Bearer != "":
		req.Header.Set("Authorization", "Bearer "+cmp.Or(own, credential.Bearer))
	case credential.OAuth != nil:
		token, err := c.tokens.get(req.Context(), c.net, credential.OAuth)
		if err != nil {
			return err
		}
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return nil
}

func (k *APIKey) add(req *http.Request, value string) error {
	switch k.In {
	case "query":
		if req.URL.Query().Has(k.Name) {
			return BadArguments("an argument has the name of the API key")
		}
		req.URL.RawQuery = JoinQuery(req.URL.RawQuery, Escape(k.Name)+"="+Escape(value))
	case "cookie":
		req.Header.Set("Cookie", strings.TrimSuffix(k.Name+"="+value+"; "+req.Header.Get("Cookie"), "; "))
	default:
		req.Header.Set(k.Name, value)
	}
	return nil
}

// removeKey takes the API key out of an address that the upstream sent back, since the caller may see it.
func (c *Client) removeKey(address *url.URL) {
	credential := c.settings.Credential
	if credential == nil || credential.APIKey == nil || credential.APIKey.In != "query" {
		return
	}
	if query := address.Query(); query.Has(credential.APIKey.Name) {
		query.Del(credential.APIKey.Name)
		address.RawQuery = query.Encode()
	}
}

// tokenCache keeps an OAuth access token. Unlike oauth2's own, it fetches under the deadline of the call that needs it.
type tokenCache struct {
	turn  chan struct{}
	token atomic.Pointer[oauth2.Token]
}

func (t *tokenCache) forget() { t.token.Store(nil) }

func (t *tokenCache) get(ctx context.Context, net *netguard.Client, grant *OAuth) (string, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return "", NotSent("no OAuth token came in time")
	}
	if token := t.token.Load(); token.Valid() {
		return token.AccessToken, nil
	}

	config := clientcredentials.Config{ClientID: grant.ClientID, ClientSecret: grant.ClientSecret, TokenURL: grant.TokenURL, Scopes: grant.Scopes}
	if grant.Audience != "" {
		config.EndpointParams = url.Values{"audience": {grant.Audience}}
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, net.Standard()))
	if unreachable, ok := errors.AsType[*netguard.Error](err); ok {
		return "", NotSent("the OAuth token endpoint: %s", unreachable)
	}
	if err != nil {
		// The library's error quotes the endpoint's reply.
		return "", NotSent("the OAuth token endpoint gave no token for the client's id and secret")
	}
	t.token.Store(token)
	return token.AccessToken, nil
}
