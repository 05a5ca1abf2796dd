// Package catalog keeps the list of each source's tools in PostgreSQL, so that admission never waits for an upstream.
//
// Each source is listed by itself: one that is down or hangs delays no other, and keeps its last list.
// Tools are pinned as they are first imported. A later change is journalled, and waits for an admin to accept it.
package catalog

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/builtin"
	"github.com/holdpoint/holdpoint/internal/source/kinds"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	listEvery = 5 * time.Minute

	// firstRetry doubles up to lastRetry. It is also the least time between two listings, however often a source announces a change.
	firstRetry = time.Second
	lastRetry  = time.Minute
)

// Catalog watches the sources of every workspace.
type Catalog struct {
	store *store.Store
	cache *snapshot.Cache

	// drafter is handed to sources before it is filled in.
	drafter struct{ builtin.Drafter }

	surveys snapshot.Derived[snapshot.Source, Status]

	mu       sync.Mutex
	watchers map[string]*watcher // by source id
}

// watcher lists one connection of one source.
type watcher struct {
	conn source.Source
	wake chan struct{}
	stop context.CancelFunc
}

// New returns a catalog with a snapshot cache of its own making, since each needs the other.
func New(s *store.Store) *Catalog {
	c := &Catalog{store: s, watchers: map[string]*watcher{}}
	c.cache = snapshot.New(s, c.open)
	return c
}

// Snapshots returns the cache that is built from the catalog. The caller refreshes and runs it.
func (c *Catalog) Snapshots() *snapshot.Cache { return c.cache }

// SetDrafter must be called before any call is admitted.
func (c *Catalog) SetDrafter(drafter builtin.Drafter) { c.drafter.Drafter = drafter }

func (c *Catalog) open(_ string, item *config.Item[*config.Source], allowPrivate bool) (source.Source, error) {
	opts := source.Options{AllowPrivate: allowPrivate, Changed: func() { c.wake(item.ID) }}
	return kinds.Open(item.Doc.Spec, opts, kinds.Deps{Memories: memories{c}, Drafter: &c.drafter})
}

func (c *Catalog) wake(sourceID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.watchers[sourceID]; w != nil {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

// Run lists every source until ctx ends: at once, when its spec changes, when it says that its tools have, and periodically.
func (c *Catalog) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for {
		changed := c.cache.Changed()
		c.reconcile(ctx, &running)
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func (c *Catalog) reconcile(ctx context.Context, running *sync.WaitGroup) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.watchers
	c.watchers = make(map[string]*watcher, len(old))
	for _, workspace := range c.cache.Workspaces() {
		for name, src := range workspace.Sources {
			if w := old[src.ID]; w != nil && w.conn == src.Conn {
				c.watchers[src.ID] = w
				delete(old, src.ID)
				continue
			}
			ctx, stop := context.WithCancel(ctx)
			w := &watcher{conn: src.Conn, wake: make(chan struct{}, 1), stop: stop}
			c.watchers[src.ID] = w
			running.Go(func() { c.watch(ctx, workspace.Name, name, w) })
		}
	}
	for _, w := range old {
		w.stop()
	}
}

func (c *Catalog) watch(ctx context.Context, workspace, name string, w *watcher) {
	for retry := firstRetry; ; {
		wait := listEvery
		if err := c.refresh(ctx, workspace, name, listTimeout); err == nil {
			retry = firstRetry
		} else if ctx.Err() == nil {
			if retry == firstRetry {
				slog.Warn("a source cannot be listed", "workspace", workspace, "source", name, "error", err)
			}
			wait, retry = retry, min(2*retry, lastRetry)
		}

		// Replicas that started together drift apart.
		if !loop.Sleep(ctx, firstRetry) || !loop.SleepOrWake(ctx, wait-firstRetry+rand.N(wait/10), w.wake) { //nolint:gosec // Jitter needs no secrecy.
			return
		}
	}
}
