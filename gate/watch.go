package gate

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	listenAgainAfter = 500 * time.Millisecond
	callPrefix       = "call"
)

// watchers wakes whoever waits for a call when any replica changes it, so that nobody polls.
type watchers struct {
	mu     sync.Mutex
	byCall map[string]map[chan struct{}]bool
	any    chan struct{}

	// released ends when the replica stops taking requests.
	released context.Context //nolint:containedctx // It is a signal, not a request.
	release  context.CancelFunc
}

func newWatchers() *watchers {
	released, release := context.WithCancel(context.Background())
	return &watchers{byCall: map[string]map[chan struct{}]bool{}, any: make(chan struct{}), released: released, release: release}
}

// ReleaseWaiters makes every request that waits for a call return it as it stands, for a quick shutdown.
func (s *Service) ReleaseWaiters() { s.watchers.release() }

// Changed returns a channel that is closed when any call or gate next changes, in any workspace.
func (s *Service) Changed() <-chan struct{} {
	s.watchers.mu.Lock()
	defer s.watchers.mu.Unlock()
	return s.watchers.any
}

// Watch rings when any replica announces the id, which need not be a call's.
func (s *Service) Watch(id string) (changed <-chan struct{}, stop func()) {
	return s.watchers.watch(id)
}

func (w *watchers) watch(callID string) (changed <-chan struct{}, stop func()) {
	bell := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byCall[callID] == nil {
		w.byCall[callID] = map[chan struct{}]bool{}
	}
	w.byCall[callID][bell] = true
	return bell, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if delete(w.byCall[callID], bell); len(w.byCall[callID]) == 0 {
			delete(w.byCall, callID)
		}
	}
}

func (w *watchers) wake(callID string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	ring(w.byCall[callID])
	if strings.HasPrefix(callID, callPrefix) {
		close(w.any)
		w.any = make(chan struct{})
	}
}

func (w *watchers) wakeAll() {
	w.mu.Lock()
	for _, bells := range w.byCall {
		ring(bells)
	}
	w.mu.Unlock()
	w.wake(callPrefix)
}

func ring(bells map[chan struct{}]bool) {
	for bell := range bells {
		select {
		case bell <- struct{}{}:
		default:
		}
	}
}

// listen passes on every replica's changes, this one's too. Whatever it missed while disconnected, waiters read again.
func (s *Service) listen(ctx context.Context) {
	for live := true; live; live = loop.Sleep(ctx, listenAgainAfter) {
		listened := false
		err := s.store.ListenForCalls(ctx, func() { listened = true; s.watchers.wakeAll() }, s.watchers.wake)
		if listened && ctx.Err() == nil {
			slog.Warn("lost the connection that hears of changes to calls; reconnecting", "error", err)
		}
	}
}

// await reads a call each time it changes, until done says so. With an error it returns the last that it read.
func (s *Service) await(ctx context.Context, callID string, done func(*store.Call) bool) (last *store.Call, err error) {
	changed, stop := s.watchers.watch(callID)
	defer stop()
	for {
		row, err := s.store.Call(ctx, callID)
		if err != nil {
			return last, err
		}
		if last = row; done(row) {
			return row, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return last, ctx.Err()
		}
	}
}
