// Package httpcall turns one tool call into one HTTP request, and the reply into a tool result.
//
// It is shared by OpenAPI sources, registered tools and the HTTP Client. A credential goes only to
// the origin that it was configured for, and a request that may change something is never repeated.
package httpcall

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/source"
)

const defaultTimeout = time.Minute

// Credential is how a source proves itself to an HTTP API. At most one kind is set.
type Credential struct {
	Bearer string  `json:"bearer,omitempty" secret:"true" doc:"A token for the Authorization header. A credential."`
	Basic  *Basic  `json:"basic,omitempty" doc:"HTTP basic authentication."`
	APIKey *APIKey `json:"api_key,omitempty" doc:"A secret that is sent under a name."`
	OAuth  *OAuth  `json:"oauth,omitempty" doc:"The OAuth client credentials grant."`
}

// Basic is HTTP basic authentication.
type Basic struct {
	Username string `json:"username,omitempty" doc:"The account's name."`
	Password string `json:"password,omitempty" secret:"true" doc:"Its password. A credential."`
}

// APIKey is a secret sent under a name.
type APIKey struct {
	In string `json:"in,omitempty" doc:"header, which is the default, query or cookie."`

	Name  string `json:"name,omitempty" doc:"What it is sent as. It may be left out when an OpenAPI document declares an API key."`
	Value string `json:"value,omitempty" secret:"true" doc:"The key. A credential."`
}

// OAuth is the client credentials grant.
type OAuth struct {
	TokenURL     string   `json:"token_url" doc:"Where tokens are fetched."`
	ClientID     string   `json:"client_id" doc:"Holdpoint's id at the provider."`
	ClientSecret string   `json:"client_secret,omitempty" secret:"true" doc:"The client's secret. A credential."`
	Scopes       []string `json:"scopes,omitempty" doc:"The scopes to ask for."`
	Audience     string   `json:"audience,omitempty" doc:"The API to ask a token for, where the provider needs it."`
}

// Settings is what goes with every request of one source or tool.
type Settings struct {
	Headers    map[string]string
	Credential *Credential

	// Timeout is a length of time such as "30s". The default is one minute.
	Timeout string
}

// Validate reports the first thing wrong with the settings, and quotes no secret.
func (s Settings) Validate() error {
	if _, err := s.timeout(); err != nil {
		return err
	}
	for name, value := range s.Headers {
		if !Settable(name) {
			return fmt.Errorf("headers: %q cannot be set", name)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("headers: the value of %s has a line break or a control character", name)
		}
	}
	if err := s.Credential.validate(); err != nil {
		return fmt.Errorf("credential: %w", err)
	}
	return nil
}

func (s Settings) timeout() (time.Duration, error) {
	return source.Timeout(s.Timeout, defaultTimeout)
}

func (c *Credential) validate() error {
	if c == nil {
		return nil
	}
	kinds := []bool{c.Bearer != "", c.Basic != nil, c.APIKey != nil, c.OAuth != nil}
	if first := slices.Index(kinds, true); first >= 0 && slices.Contains(kinds[first+1:], true) {
		return errors.New("give one of bearer, basic, api_key and oauth")
	}
	switch {
	case !httpguts.ValidHeaderFieldValue(c.Bearer):
		return errors.New("bearer: has a line break or a control character")
	case c.Basic != nil && strings.Contains(c.Basic.Username, ":"):
		return errors.New("basic.username: cannot hold a colon")
	case c.APIKey != nil:
		return c.APIKey.validate()
	case c.OAuth != nil:
		if err := netguard.CheckURL(c.OAuth.TokenURL); err != nil {
			return fmt.Errorf("oauth.token_url: %w", err)
		}
	}
	return nil
}

func (k *APIKey) validate() error {
	switch {
	case !slices.Contains([]string{"", "header", "query", "cookie"}, k.In):
		return errors.New("api_key.in: must be header, query or cookie")
	case k.Name == "":
		return errors.New("api_key.name: is missing")
	case k.In != "query" && !Settable(k.Name):
		return fmt.Errorf("api_key.name: %q cannot be set", k.Name)
	case !httpguts.ValidHeaderFieldValue(k.Value):
		return errors.New("api_key.value: has a line break or a control character")
	}
	return nil
}

// URLs returns the addresses that the credential itself calls. The receiver may be nil.
func (c *Credential) URLs() []string {
	if c == nil || c.OAuth == nil {
		return nil
	}
	return []string{c.OAuth.TokenURL}
}

// CheckAddress says why a configured address cannot be used.
func CheckAddress(address string) error {
	if err := netguard.CheckURL(address); err != nil {
		return err
	}
	if u, _ := url.Parse(address); u.User != nil {
		return errors.New("put the user name and password in credential, where they are kept secret")
	}
	return nil
}

// framingHeaders are the transport's own: they decide where a request goes and where it ends.
var framingHeaders = []string{
	"Connection", "Content-Length", "Expect", "Host", "Keep-Alive", "Proxy-Authorization",
	"Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// Settable reports whether configuration or an argument may set a header of this name.
func Settable(name string) bool {
	return httpguts.ValidHeaderFieldName(name) && !slices.Contains(framingHeaders, http.CanonicalHeaderKey(name))
}
