package credentials

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// CallbackPath is where a source's authorization server sends the browser back.
const CallbackPath = "/connect/callback"

// FlowLifetime is how long a person may take at a source's authorization server.
const FlowLifetime = 15 * time.Minute

const (
	requestTimeout = 15 * time.Second

	// fresh is how long a token counts as just issued, and the most by which it is renewed ahead of its expiry.
	fresh = time.Minute
)

var (
	flows = store.Ticket[flow]{Name: "source oauth", Lifetime: FlowLifetime}

	errStale = fault.New(fault.Malformed, "connection_expired", "This attempt to connect has expired, or was started in another browser. Try again.")
)

// flow is what ties an authorization server's answer to the person and the browser that asked.
type flow struct {
	UserID, Source  string
	Revision        int32
	State, Verifier string
	Next            string
	Client          client

	// Issuer is the discovered authorization server. NamesItself says that its answers must name it (RFC 9207).
	Issuer      string
	NamesItself bool
}

// BeginOAuth returns the address to send the browser to, and a ticket that it must keep in a cookie until FinishOAuth.
func (s *Service) BeginOAuth(ctx context.Context, by *identity.Person, source string, revision int32, next string) (address, ticket string, err error) {
	src, err := s.connectable(by, source, config.PerUserOAuth, revision)
	if err != nil {
		return "", "", err
	}
	ctx, cancel := s.bound(ctx, src)
	defer cancel()
	found, err := s.discover(ctx, src)
	if err != nil {
		return "", "", err
	}
	f := flow{
		UserID: by.UserID, Source: source, Revision: revision, State: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: next,
		Client: found.client, Issuer: found.issuer, NamesItself: found.namesItself,
	}
	conf := s.config(src, f.Client)
	conf.Endpoint.AuthURL, conf.Scopes = found.authorizeURL, found.scopes
	ticket, err = flows.Seal(s.store, f)
	return conf.AuthCodeURL(f.State, f.Client.options(oauth2.S256ChallengeOption(f.Verifier))...), ticket, err
}

// FinishOAuth takes the query that the browser came back with and stores the tokens.
// It returns the source and the next from BeginOAuth whenever the ticket is good, even with an error.
func (s *Service) FinishOAuth(ctx context.Context, by *identity.Person, ticket string, answer url.Values) (source, next string, err error) {
	f := flows.Open(s.store, ticket)
	if f == nil || f.UserID != by.UserID || f.State != answer.Get("state") {
		return "", "", errStale
	}
	return f.Source, f.Next, s.finish(ctx, by, f, answer)
}

func (s *Service) finish(ctx context.Context, by *identity.Person, f *flow, answer url.Values) error {
	src, err := s.connectable(by, f.Source, config.PerUserOAuth, f.Revision)
	if err != nil {
		return err
	}
	if f.Issuer != "" && (f.NamesItself || answer.Has("iss")) && answer.Get("iss") != f.Issuer {
		return failed(src, "answered under another name")
	}
	if answer.Get("code") == "" {
		return fault.New(fault.Invalid, "connection_declined", "%s did not grant access, so nothing was connected.", f.Source)
	}
	exchanging, cancel := s.bound(ctx, src)
	defer cancel()
	token, err := s.config(src, f.Client).Exchange(exchanging, answer.Get("code"), f.Client.options(oauth2.VerifierOption(f.Verifier))...)
	if err != nil {
		return tokenFailure(src, err)
	}
	return s.connect(ctx, by, src, keep(token, f.Client))
}

func keep(token *oauth2.Token, c client) *kept {
	return &kept{Secret: token.AccessToken, RefreshToken: token.RefreshToken, IssuedAt: time.Now(), ExpiresAt: token.Expiry, Client: c}
}

// due reports whether the token has expired, or is so near it that it should be renewed.
func (k *kept) due() bool {
	return !k.ExpiresAt.IsZero() && time.Until(k.ExpiresAt) <= min(fresh, k.ExpiresAt.Sub(k.IssuedAt)/2)
}

// renew holds the row's lock while it asks, because a refresh token may work only once, whichever replica uses it.
// For the same reason it goes on when its caller gives up. A token that cannot be renewed any more is dropped.
func (s *Service) renew(ctx context.Context, user *snapshot.User, src *snapshot.Source) (credential *gate.Credential, err error) {
	ctx = context.WithoutCancel(ctx)
	select {
	case s.renewing <- struct{}{}:
		defer func() { <-s.renewing }()
	case <-time.After(requestTimeout):
		return nil, failed(src, "is too slow to renew tokens")
	}
	err = s.store.Tx(ctx, func(q *store.Queries) error {
		row, err := q.LockSourceCredential(ctx, user.ID, src.ID)
		k, err := s.open(src, row, err)
		if k == nil {
			return err
		}
		if k.due() {
			if k, err = s.refresh(ctx, src, k); err != nil {
				return err
			} else if k == nil {
				return drop(ctx, q, user.Person(""), "expire", src)
			}
			if err := put(ctx, q, row, k); err != nil {
				return err
			}
		}
		credential = &gate.Credential{Secret: k.Secret, Identity: row.ID}
		return nil
	})
	return credential, err
}

// refresh returns nil when only the user can get a new token.
func (s *Service) refresh(ctx context.Context, src *snapshot.Source, k *kept) (*kept, error) {
	if k.RefreshToken == "" {
		return nil, nil
	}
	ctx, cancel := s.bound(ctx, src)
	defer cancel()
	token, err := s.config(src, k.Client).TokenSource(ctx, &oauth2.Token{RefreshToken: k.RefreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok &&
		(refusal.ErrorCode == "invalid_grant" || refusal.ErrorCode == "bad_refresh_token" || refusal.ErrorCode == "invalid_client" && k.Client.ID != "") {
		return nil, nil
	} else if err != nil {
		return nil, tokenFailure(src, err)
	}
	return keep(token, k.Client), nil
}

func (s *Service) config(src *snapshot.Source, c client) *oauth2.Config {
	conf := &oauth2.Config{ClientID: c.ID, ClientSecret: c.Secret, Endpoint: oauth2.Endpoint{TokenURL: c.TokenURL}, RedirectURL: s.callback}
	if c.ID == "" {
		conf.ClientID, conf.ClientSecret = src.Doc.Auth.ClientID, src.Doc.Auth.ClientSecret
	}
	if conf.ClientSecret == "" {
		conf.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return conf
}

// tokenFailure leaves out the reply, which may quote a token or the client secret.
func tokenFailure(src *snapshot.Source, err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return failed(src, "refused to issue a token ("+cmp.Or(http.StatusText(refusal.Response.StatusCode), "unknown status")+")")
	}
	if guarded, ok := errors.AsType[*netguard.Error](err); ok {
		return failed(src, "could not be reached: "+guarded.Cause)
	}
	return failed(src, "did not answer with a token")
}

func failed(src *snapshot.Source, how string) error {
	return fault.New(fault.Unavailable, "source_oauth_failed", "The authorization server of %s %s.", src.Doc.Name, how)
}
