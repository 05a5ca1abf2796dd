package oauth

import (
	"context"
	"net/url"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
)

const maxState = 2048

var (
	requests = store.Ticket[Request]{Name: "oauth request", Lifetime: 30 * time.Minute}

	s256Challenge = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

	errRequestEnded = fault.New(fault.NotFound, "request_ended", "This request has expired. Start again from your MCP client.")
)

// Request is a checked authorization request that waits for a person's consent.
type Request struct {
	ClientID    string `json:"client"`
	ClientName  string `json:"name"`
	RedirectURI string `json:"redirect"`
	State       string `json:"state"`
	Challenge   string `json:"challenge"`

	// Server is empty when the client named no resource, and the person chooses.
	Server string `json:"server"`
}

// VerifyAuthRequest implements op.Server. The library goes on to check the redirect address and the response type.
func (s *Server) VerifyAuthRequest(_ context.Context, r *op.Request[oidc.AuthRequest]) (*op.ClientRequest[oidc.AuthRequest], error) {
	found, err := s.client(r.Data.ClientID)
	if err != nil {
		return nil, err
	}
	// The library matches the address after unescaping it, and the browser is sent to it as it is.
	if unescaped, _ := url.QueryUnescape(r.Data.RedirectURI); unsafeRedirect(r.Data.RedirectURI) || hostOf(unescaped) != hostOf(r.Data.RedirectURI) {
		return nil, oidc.ErrInvalidRequestRedirectURI().WithDescription("redirect_uri is not one of the client's")
	}
	r.Data.Scopes = []string{scope}
	return &op.ClientRequest[oidc.AuthRequest]{Request: r, Client: found}, nil
}

func hostOf(address string) string {
	if u, err := url.Parse(address); err == nil {
		return u.Scheme + "://" + u.Host
	}
	return ""
}

// Authorize implements op.Server. A bad request is answered in place: anybody can register a redirect address,
// so sending the browser there unasked would make this an open redirect.
func (s *Server) Authorize(_ context.Context, r *op.ClientRequest[oidc.AuthRequest]) (*op.Redirect, error) {
	if r.Data.CodeChallengeMethod != oidc.CodeChallengeMethodS256 || !s256Challenge.MatchString(r.Data.CodeChallenge) {
		return nil, oidc.ErrInvalidRequest().WithDescription("PKCE with code_challenge_method S256 is required")
	}
	if len(r.Data.State) > maxState || !utf8.ValidString(r.Data.State) {
		return nil, oidc.ErrInvalidRequest().WithDescription("state must be text of at most %d bytes", maxState)
	}
	server, err := s.serverOf(r.Form)
	if err != nil {
		return nil, err
	}
	ticket, err := requests.Seal(s.store, Request{
		ClientID: r.Client.GetID(), ClientName: r.Client.(*client).Name, RedirectURI: r.Data.RedirectURI,
		State: r.Data.State, Challenge: r.Data.CodeChallenge, Server: server,
	})
	if err != nil {
		return nil, translate(err)
	}
	return op.NewRedirect(ConsentPath + "?request=" + ticket), nil
}

// Request returns the request that the consent page was sent.
func (s *Server) Request(ticket string) (*Request, error) {
	if request := requests.Open(s.store, ticket); request != nil {
		return request, nil
	}
	return nil, errRequestEnded
}

// Destination names where the answer goes, which is all that a person can check about a client.
func (r *Request) Destination() string {
	u, loopback := op.HTTPLoopbackOrLocalhost(r.RedirectURI)
	switch {
	case loopback:
		return "a program on this computer (" + u.Host + ")"
	case u != nil:
		return u.Host
	}
	return "the application that opens " + hostOf(r.RedirectURI)
}

// Allow records the person's consent, and returns the address that gives the client its code.
func (s *Server) Allow(ctx context.Context, by *identity.Person, r *Request) (string, error) {
	code, err := s.accounts.Consent(ctx, by, store.OAuthCode{Server: r.Server, ClientID: r.ClientID, RedirectURI: r.RedirectURI, Challenge: r.Challenge})
	if err != nil {
		return "", err
	}
	return s.answer(r, "code", code)
}

// Deny returns the address that tells the client that the person declined.
func (s *Server) Deny(r *Request) (string, error) { return s.answer(r, "error", "access_denied") }

func (s *Server) answer(r *Request, name, value string) (string, error) {
	to, err := url.Parse(r.RedirectURI)
	if err != nil {
		return "", err
	}
	query := to.Query()
	query.Set(name, value)
	query.Set("iss", s.guard.URL(""))
	if r.State != "" {
		query.Set("state", r.State)
	}
	to.RawQuery = query.Encode()
	return to.String(), nil
}
