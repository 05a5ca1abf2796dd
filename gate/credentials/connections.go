package credentials

import (
	"bytes"
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
)

// Connection is a source that needs a person's own credential, and whether they have connected one.
type Connection struct {
	Source   string
	Revision int32
	Method   config.PerUser
	Owner    string

	// Hosts are where the credential is sent. A source that runs a command has none.
	Hosts []string

	// ConnectedAt is zero without a usable credential. Moved says that there is one for where the source used to point.
	ConnectedAt time.Time
	Moved       bool
}

// Connections lists, by name, the sources on the person's servers that need a credential of their own.
func (s *Service) Connections(ctx context.Context, by *identity.Person) ([]*Connection, error) {
	rows, err := s.store.SourceCredentials(ctx, by.UserID)
	if err != nil {
		return nil, err
	}
	sources := s.sources(by)
	var connections []*Connection
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		src := sources[name]
		to := s.destinationOf(src)
		c := &Connection{Source: name, Revision: src.Revision, Method: src.Doc.Auth.PerUser, Owner: src.Doc.Owner}
		for _, place := range to.places {
			if u, err := url.Parse(place); err == nil && !slices.Contains(c.Hosts, u.Host) {
				c.Hosts = append(c.Hosts, u.Host)
			}
		}
		for _, row := range rows {
			if row.SourceID == src.ID {
				if c.Moved = !bytes.Equal(row.Destination, to.digest); !c.Moved {
					c.ConnectedAt = row.ConnectedAt
				}
			}
		}
		connections = append(connections, c)
	}
	return connections, nil
}

// Connection returns one of Connections.
func (s *Service) Connection(ctx context.Context, by *identity.Person, source string) (*Connection, error) {
	connections, err := s.Connections(ctx, by)
	if i := slices.IndexFunc(connections, func(c *Connection) bool { return c.Source == source }); i >= 0 {
		return connections[i], nil
	} else if err != nil {
		return nil, err
	}
	return nil, noSource(source)
}

func (s *Service) sources(by *identity.Person) map[string]*snapshot.Source {
	w := s.snapshots.Workspace(by.Workspace)
	if w == nil || w.UsersByID[by.UserID] == nil {
		return nil
	}
	sources := map[string]*snapshot.Source{}
	for _, server := range w.Servers {
		if !server.Policy.Admits(w.UsersByID[by.UserID].Policy) {
			continue
		}
		for _, src := range server.Sources {
			if src.Doc.Auth.PerUser != "" {
				sources[src.Doc.Name] = src
			}
		}
	}
	return sources
}

func (s *Service) source(by *identity.Person, name string) (*snapshot.Source, error) {
	if src := s.sources(by)[name]; src != nil {
		return src, nil
	}
	return nil, noSource(name)
}

// connectable returns the source if it is still the one that the person was shown.
func (s *Service) connectable(by *identity.Person, name string, method config.PerUser, revision int32) (*snapshot.Source, error) {
	src, err := s.source(by, name)
	if err == nil && (src.Revision != revision || src.Doc.Auth.PerUser != method) {
		return nil, errSourceChanged
	}
	return src, err
}

func noSource(name string) error {
	return fault.New(fault.NotFound, "not_found", "None of your servers has a source %q that takes your own credential.", journal.Name(name))
}
