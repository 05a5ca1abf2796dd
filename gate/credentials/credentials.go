// Package credentials keeps each user's own secret or OAuth token for the sources that need one.
//
// A credential is encrypted, is never shown again, and goes only where the source pointed when its user
// connected it: after a change of address or command, the user is asked again.
package credentials

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	maxSecretBytes = 8 << 10
	maxRenewals    = 4
)

var errSourceChanged = fault.New(fault.Conflict, "source_changed", "The source was changed after you opened this page. Check where it points, and try again.")

// Service implements gate.Credentials. It is safe for concurrent use.
type Service struct {
	store           *store.Store
	snapshots       *snapshot.Cache
	callback        string
	trusted, public *netguard.Client

	// renewing bounds the database connections that slow authorization servers can hold.
	renewing chan struct{}

	// destinations holds a *destination for each source's id.
	destinations sync.Map
}

var _ gate.Credentials = (*Service)(nil)

// New returns the service. publicURL is where a source's authorization server sends the browser back.
func New(s *store.Store, snapshots *snapshot.Cache, publicURL string) *Service {
	return &Service{
		store: s, snapshots: snapshots, callback: publicURL + CallbackPath, renewing: make(chan struct{}, maxRenewals),
		trusted: netguard.New(netguard.Options{AllowPrivate: true}), public: netguard.New(netguard.Options{}),
	}
}

// kept is the encrypted part of a credential. A pasted secret has nothing but Secret.
type kept struct {
	Secret       string    `json:"secret"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	IssuedAt     time.Time `json:"issued_at,omitzero"`
	ExpiresAt    time.Time `json:"expires_at,omitzero"`
	Client       client    `json:"client,omitzero"`
}

// destination is where one revision of a source sends a credential. Finding it may read an OpenAPI document.
type destination struct {
	revision int32
	places   []string
	digest   []byte
}

func (s *Service) destinationOf(src *snapshot.Source) *destination {
	if known, ok := s.destinations.Load(src.ID); ok && known.(*destination).revision == src.Revision {
		return known.(*destination)
	}
	d := &destination{revision: src.Revision, places: slices.Compact(slices.Sorted(slices.Values(src.Doc.Spec.URLs())))}
	auth := src.Doc.Auth
	bound := append([]string{"destination", string(auth.PerUser), auth.AuthorizeURL, auth.TokenURL, auth.ClientID}, d.places...)
	if mcp := src.Doc.MCP; mcp != nil {
		bound = append(append(bound, mcp.Dir), mcp.Command...)
	}
	parts := make([][]byte, len(bound))
	for i, text := range bound {
		parts[i] = []byte(text)
	}
	d.digest = s.store.Digest(parts...)
	s.destinations.Store(src.ID, d)
	return d
}

// open returns what a row keeps, or nil when there is no row or it was made for another destination.
func (s *Service) open(src *snapshot.Source, row *store.SourceCredential, err error) (*kept, error) {
	if errors.Is(err, store.ErrNotFound) || err == nil && !bytes.Equal(row.Destination, s.destinationOf(src).digest) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	k := new(kept)
	if json.Unmarshal(row.Data, k) != nil {
		return nil, errors.New("a stored credential cannot be read")
	}
	return k, nil
}

func put(ctx context.Context, q *store.Queries, row *store.SourceCredential, k *kept) (err error) {
	if row.Data, err = json.Marshal(k); err != nil {
		return errors.New("a credential is not text")
	}
	return q.PutSourceCredential(ctx, row)
}

// Credential returns the user's credential, renewing an OAuth token that is about to expire, or nil when they have none.
func (s *Service) Credential(ctx context.Context, user *snapshot.User, src *snapshot.Source) (*gate.Credential, error) {
	row, err := s.store.SourceCredential(ctx, user.ID, src.ID)
	k, err := s.open(src, row, err)
	if k == nil {
		return nil, err
	}
	if k.due() {
		return s.renew(ctx, user, src)
	}
	return &gate.Credential{Secret: k.Secret, Identity: row.ID}, nil
}

// Refused drops a credential that the source turned away. An OAuth token that is not fresh is renewed first instead.
func (s *Service) Refused(ctx context.Context, user *snapshot.User, src *snapshot.Source, refused *gate.Credential) error {
	return s.store.Tx(ctx, func(q *store.Queries) error {
		row, err := q.LockSourceCredential(ctx, user.ID, src.ID)
		k, err := s.open(src, row, err)
		if k == nil || row.ID != refused.Identity || k.Secret != refused.Secret {
			return err
		}
		if k.RefreshToken != "" && time.Since(k.IssuedAt) > fresh {
			k.ExpiresAt = time.Now()
			return put(ctx, q, row, k)
		}
		return drop(ctx, q, user.Person(""), "refused", src)
	})
}

func drop(ctx context.Context, q *store.Queries, by *identity.Person, action string, src *snapshot.Source) error {
	if deleted, err := q.DeleteSourceCredential(ctx, by.UserID, src.ID); !deleted {
		return err
	}
	return record(ctx, q, by, action, src)
}

func record(ctx context.Context, q *store.Queries, by *identity.Person, action string, src *snapshot.Source) error {
	event := journal.Change(by, action, "credential", src.Doc.Name)
	event.Source = src.Doc.Name
	return q.Journal(ctx, event)
}

// ConnectSecret stores a secret that the person pasted while they were shown the source at revision.
func (s *Service) ConnectSecret(ctx context.Context, by *identity.Person, source string, revision int32, secret string) error {
	src, err := s.connectable(by, source, config.PerUserSecret, revision)
	if err != nil {
		return err
	}
	secret = strings.TrimSpace(secret)
	if secret == "" || len(secret) > maxSecretBytes || !utf8.ValidString(secret) || strings.ContainsFunc(secret, unicode.IsControl) {
		return fault.New(fault.Invalid, "invalid", "A secret is one line of at most 8 KiB.")
	}
	return s.connect(ctx, by, src, &kept{Secret: secret})
}

func (s *Service) connect(ctx context.Context, by *identity.Person, src *snapshot.Source, k *kept) error {
	row := &store.SourceCredential{UserID: by.UserID, SourceID: src.ID, ID: id.New("cred"), Destination: s.destinationOf(src).digest, ConnectedAt: time.Now()}
	return s.store.Tx(ctx, func(q *store.Queries) error {
		if err := put(ctx, q, row, k); err != nil {
			return err
		}
		return record(ctx, q, by, "connect", src)
	})
}

// Disconnect forgets the person's credential for a source. It does not revoke it at the source.
func (s *Service) Disconnect(ctx context.Context, by *identity.Person, source string) error {
	src, err := s.source(by, source)
	if err != nil {
		return err
	}
	return s.store.Tx(ctx, func(q *store.Queries) error { return drop(ctx, q, by, "disconnect", src) })
}
