// Package sso signs people in through an OpenID Connect provider.
//
// It believes only a signed ID token for this very sign-in, with an email address that the provider has verified.
// The provider is set when Holdpoint starts and not in its configuration, so no token can point sign-in elsewhere.
package sso

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/store"
)

// CallbackPath is where the provider sends the browser back.
const CallbackPath = "/sign-in/oidc/callback"

// FlowLifetime is how long a person may take at the provider.
const FlowLifetime = 15 * time.Minute

const requestTimeout = 15 * time.Second

var (
	flows = store.Ticket[flow]{Name: "oidc sign-in", Lifetime: FlowLifetime}

	errStale      = fault.New(fault.Malformed, "sign_in_expired", "This sign-in has expired, or was started in another browser. Try again.")
	errDeclined   = fault.New(fault.Forbidden, "provider_declined", "The identity provider did not sign you in.")
	errUnverified = fault.New(fault.Forbidden, "email_unverified", "The identity provider has not verified your email address.")
)

// Config names the provider. Its tags make it flags of the serve command. It is off when Issuer is empty.
type Config struct {
	Issuer       string            `placeholder:"URL" help:"The OpenID Connect provider that people may sign in with."`
	ClientID     string            `placeholder:"ID" help:"Holdpoint's client id at the provider."`
	ClientSecret string            `placeholder:"SECRET" help:"Its client secret. Prefer the variable."`
	Label        string            `placeholder:"NAME" help:"The provider's name on the sign-in page."`
	Scopes       []string          `placeholder:"SCOPE" help:"Scopes to ask for beside openid, email and profile, such as groups."`
	GroupsClaim  string            `placeholder:"NAME" help:"The claim that lists a person's groups (default groups)."`
	Groups       map[string]string `placeholder:"THEIRS=OURS;..." help:"Maps the provider's groups to Holdpoint's. Their members may join uninvited."`
	AdminGroup   string            `placeholder:"NAME" help:"The provider's group whose members, and only they, are admins."`
	Workspace    string            `placeholder:"NAME" help:"The workspace that the groups apply to (default default)."`
}

// Provider is safe for concurrent use. It is first contacted when somebody signs in, so its outage cannot stop a start.
type Provider struct {
	config    Config
	callback  string
	accounts  *account.Service
	store     *store.Store
	client    *netguard.Client
	discovery atomic.Pointer[oidc.Provider]
}

// New returns the provider, or nil when the configuration names none.
func New(config Config, publicURL string, accounts *account.Service, s *store.Store) (*Provider, error) {
	switch {
	case config.Issuer == "" && config.ClientID == "":
		return nil, nil
	case netguard.CheckURL(config.Issuer) != nil:
		return nil, errors.New("--oidc-issuer must be an http:// or https:// address")
	case config.ClientID == "":
		return nil, errors.New("--oidc-issuer needs --oidc-client-id")
	}
	return &Provider{
		config: config, callback: publicURL + CallbackPath, accounts: accounts, store: s,
		client: netguard.New(netguard.Options{AllowPrivate: true}),
	}, nil
}

// Label returns the provider's name for people.
func (p *Provider) Label() string { return cmp.Or(p.config.Label, "single sign-on") }

// flow is what ties the provider's answer to the browser that asked.
type flow struct {
	State, Nonce, Verifier string
	Workspace, Next        string
}

// Begin returns the address to send the browser to, and a ticket that it must keep in a cookie until Finish.
func (p *Provider) Begin(ctx context.Context, workspace, next string) (address, ticket string, err error) {
	ctx, cancel := p.bound(ctx)
	defer cancel()
	provider, err := p.discover(ctx)
	if err != nil {
		return "", "", err
	}
	f := flow{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Workspace: workspace, Next: next}
	ticket, err = flows.Seal(p.store, f)
	return p.oauth(provider).AuthCodeURL(f.State, oidc.Nonce(f.Nonce), oauth2.S256ChallengeOption(f.Verifier)), ticket, err
}

// Finish takes the query that the browser came back with, and returns its session and the next from Begin.
func (p *Provider) Finish(ctx context.Context, ticket string, answer url.Values) (session *account.Session, next string, err error) {
	f := flows.Open(p.store, ticket)
	if f == nil || f.State != answer.Get("state") {
		return nil, "", errStale
	}
	if answer.Get("code") == "" {
		return nil, f.Next, errDeclined
	}
	who, err := p.identify(ctx, f, answer.Get("code"))
	if err != nil {
		return nil, f.Next, err
	}
	session, err = p.accounts.SignInExternal(ctx, f.Workspace, *who, account.Mapping{
		Workspace: cmp.Or(p.config.Workspace, store.DefaultWorkspace), Groups: p.config.Groups, AdminGroup: p.config.AdminGroup,
	})
	return session, f.Next, err
}

func (p *Provider) identify(ctx context.Context, f *flow, code string) (*account.External, error) {
	ctx, cancel := p.bound(ctx)
	defer cancel()
	provider, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	token, err := p.oauth(provider).Exchange(ctx, code, oauth2.VerifierOption(f.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The whole error quotes the provider's reply, which may repeat the client secret.
		err = errors.New(refusal.Response.Status + " " + refusal.ErrorCode)
	}
	if err != nil {
		return nil, failed("exchange the code", err)
	}
	raw, _ := token.Extra("id_token").(string)
	idToken, err := provider.Verifier(&oidc.Config{ClientID: p.config.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, failed("verify the ID token", err)
	}
	if idToken.Nonce != f.Nonce {
		return nil, errStale
	}
	claims, err := p.claims(ctx, provider, token, idToken)
	if err != nil {
		return nil, failed("read the claims", err)
	}
	return claims.person(idToken, p.groupsClaim())
}

func (p *Provider) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	client := p.client.Standard()
	client.Timeout = requestTimeout
	return context.WithTimeout(oidc.ClientContext(ctx, client), requestTimeout)
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, error) {
	if provider := p.discovery.Load(); provider != nil {
		return provider, nil
	}
	provider, err := oidc.NewProvider(ctx, p.config.Issuer)
	if err != nil {
		return nil, failed("discover the provider", err)
	}
	p.discovery.Store(provider)
	return provider, nil
}

func (p *Provider) oauth(provider *oidc.Provider) *oauth2.Config {
	return &oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: p.callback,
		Scopes: append([]string{oidc.ScopeOpenID, "email", "profile"}, p.config.Scopes...),
	}
}

func failed(step string, err error) error {
	slog.Error("OIDC sign-in failed", "step", step, "error", err)
	return fault.New(fault.Unavailable, "provider_failed", "Holdpoint could not %s. Try again; if it persists, its log has the cause.", step)
}
