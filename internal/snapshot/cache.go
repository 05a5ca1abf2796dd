// Package snapshot keeps each workspace's compiled policy, keys and tools in memory, so that admitting a call
// reads no database. A change is in force on the replica that made it before Change returns, and on every
// other within a second.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	confirmEvery   = 400 * time.Millisecond
	refreshTimeout = 15 * time.Second

	// repeatsLast is how long the list behind MayRepeat may keep entries that are no longer needed.
	repeatsLast = time.Minute

	// closeAfter lets calls that were admitted just before a source changed reach its old connection.
	closeAfter = 10 * time.Second
)

// ErrBadKey is the answer to a key that is unknown, revoked or expired.
var ErrBadKey = fault.New(fault.Unauthenticated, "invalid_key", "The key is unknown, revoked or expired.")

// Cache holds the current snapshot.
type Cache struct {
	store  *store.Store
	open   Opener
	runner Runner
	state  atomic.Pointer[state]

	mu          sync.Mutex // serialises refreshes
	lastStarted time.Time
	lastErr     error
	retired     map[source.Source]time.Time
}

type state struct {
	workspaces map[string]*loaded
	keys       map[secret.Hash]*Caller
	replaced   chan struct{}
}

// New returns an empty cache. Refresh fills it, and Run keeps it current.
func New(s *store.Store, open Opener) *Cache {
	c := &Cache{store: s, open: open, retired: map[source.Source]time.Time{}}
	c.state.Store(&state{replaced: make(chan struct{})})
	return c
}

// Workspace returns the current version of a workspace, or nil.
func (c *Cache) Workspace(name string) *Workspace {
	if w := c.state.Load().workspaces[name]; w != nil {
		return w.Workspace
	}
	return nil
}

// Workspaces returns all of them, by name.
func (c *Cache) Workspaces() []*Workspace {
	var all []*Workspace
	for _, w := range c.state.Load().workspaces {
		all = append(all, w.Workspace)
	}
	slices.SortFunc(all, func(a, b *Workspace) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Changed returns a channel that is closed when any workspace is next replaced.
func (c *Cache) Changed() <-chan struct{} { return c.state.Load().replaced }

// Caller finds the key with this secret. A key that another replica has only just made is found too.
func (c *Cache) Caller(ctx context.Context, token string) (*Caller, error) {
	hash := secret.HashOf(token)
	caller := c.state.Load().keys[hash]
	if caller == nil && c.Refresh(ctx) == nil {
		caller = c.state.Load().keys[hash]
	}
	if !caller.live() {
		return nil, ErrBadKey
	}
	return caller, nil
}

// CallerByID returns a key as it stands now, or nil if it, its user or its agent is gone.
func (c *Cache) CallerByID(workspace, keyID string) *Caller {
	if w := c.Workspace(workspace); w != nil && w.Callers[keyID].live() {
		return w.Callers[keyID]
	}
	return nil
}

// Change runs do in a transaction that raises the workspace's policy version, and then refreshes this replica.
// Changes to one workspace run one at a time, and its holds and claims wait for them.
func (c *Cache) Change(ctx context.Context, workspace string, do func(*store.Queries) error) error {
	err := c.store.Tx(ctx, func(q *store.Queries) error {
		if err := q.RaisePolicy(ctx, workspace); err != nil {
			return err
		}
		return do(q)
	})
	if err != nil {
		return err
	}
	return c.Refresh(ctx)
}

// Refresh brings in every change that was committed before it was called. Callers that arrive together share one.
func (c *Cache) Refresh(ctx context.Context) error {
	asked := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lastStarted.After(asked) {
		return c.lastErr
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
	defer cancel()
	c.lastStarted = time.Now()
	c.lastErr = c.refresh(ctx, c.lastStarted)
	return c.lastErr
}

func (c *Cache) refresh(ctx context.Context, started time.Time) error {
	versions, err := c.store.PolicyVersions(ctx)
	if err != nil {
		return err
	}
	old := c.state.Load()
	workspaces := make(map[string]*loaded, len(versions))
	for _, v := range versions {
		w := old.workspaces[v.Name]
		if w == nil || w.Version != v.PolicyVersion || len(w.repeatable) > 0 && time.Since(w.loadedAt) > repeatsLast {
			previous := new(Workspace)
			if w != nil {
				previous = w.Workspace
			}
			fresh, loadErr := c.load(ctx, v.Name, previous)
			if loadErr != nil {
				// The workspace keeps its last version, unconfirmed, and the others carry on.
				err = errors.Join(err, fmt.Errorf("load workspace %s: %w", v.Name, loadErr))
				if w != nil {
					workspaces[v.Name] = w
				}
				continue
			}
			w = fresh
		}
		w.confirmed.Store(&started)
		workspaces[v.Name] = w
	}
	if !maps.Equal(workspaces, old.workspaces) {
		c.publish(workspaces)
	}
	return err
}

// publish replaces the snapshot, and retires the connections that the new one no longer has.
func (c *Cache) publish(workspaces map[string]*loaded) {
	next := &state{workspaces: workspaces, keys: map[secret.Hash]*Caller{}, replaced: make(chan struct{})}
	for _, w := range workspaces {
		maps.Copy(next.keys, w.keys)
	}
	old := c.state.Swap(next)
	close(old.replaced)
	kept := next.connections()
	for conn := range old.connections() {
		if !kept[conn] {
			c.retired[conn] = time.Now()
		}
	}
}

func (s *state) connections() map[source.Source]bool {
	conns := map[source.Source]bool{}
	for _, w := range s.workspaces {
		for _, src := range w.Sources {
			if src.Conn != nil {
				conns[src.Conn] = true
			}
		}
	}
	return conns
}

// Run confirms the snapshot until ctx ends, and then closes every source.
func (c *Cache) Run(ctx context.Context) {
	var closing sync.WaitGroup
	defer closing.Wait()
	closeRetired := func(age time.Duration) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for conn, since := range c.retired {
			if time.Since(since) >= age {
				delete(c.retired, conn)
				closing.Go(func() { _ = conn.Close() })
			}
		}
	}
	loop.Every(ctx, confirmEvery, "policy cannot be confirmed", func(ctx context.Context) error {
		defer closeRetired(closeAfter)
		return c.Refresh(ctx)
	})
	closeRetired(0)
	for conn := range c.state.Load().connections() {
		closing.Go(func() { _ = conn.Close() })
	}
}
