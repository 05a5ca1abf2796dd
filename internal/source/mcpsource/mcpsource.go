// Package mcpsource reaches MCP servers over stdio and streamable HTTP, in either generation of the protocol.
//
// A call is sent once, as raw JSON. It is sent again only when the server turned it away unread because it had
// forgotten the session. Each credential has its own session or child process. A server's questions and log
// lines reach a call only when they certainly belong to it; requests for sampling and roots are refused.
package mcpsource

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/source"
)

const (
	// openTimeout leaves room for npx or uvx to fetch a server on its first start.
	openTimeout = 2 * time.Minute

	// userIdle is how long the session of a user's own credential outlives its last use.
	userIdle = 10 * time.Minute

	firstRestart, slowestRestart = 250 * time.Millisecond, time.Minute
)

var errClosed = errors.New("the source is closed")

// Source is one MCP server.
type Source struct {
	spec    Spec
	timeout time.Duration
	changed func()
	client  *netguard.Client

	life context.Context // ends when the source is closed
	end  context.CancelFunc
	busy sync.WaitGroup // calls in flight, but not those that wait for a form
	work sync.WaitGroup // sessions that are opening or open

	mu      sync.Mutex
	closed  bool
	slots   map[string]*slot // by credential; the owner's is under ""
	started bool             // the owner's session has been open before
	dated   bool             // the server was last found to start with initialize
	restart time.Duration    // the last pause before reopening the owner's session
	reopens int              // counts those pauses, of which only the latest acts
}

// slot is a session that may still be opening.
type slot struct {
	ready   chan struct{}
	session *session
	err     error
	used    time.Time // guarded by Source.mu
}

var _ source.Library = (*Source)(nil)

// Open returns the source that spec describes. It does no I/O.
func Open(spec Spec, opts source.Options) (source.Source, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	s := &Source{
		spec:    spec,
		changed: opts.Changed,
		client:  netguard.New(netguard.Options{AllowPrivate: opts.AllowPrivate}),
		slots:   map[string]*slot{},
	}
	s.timeout, _ = spec.timeout()
	s.life, s.end = context.WithCancel(context.Background())
	if s.changed == nil {
		s.changed = func() {}
	}
	return s, nil
}

// Close waits for the calls in flight, then ends every session and child process.
// A call that waits for a form ends with them.
func (s *Source) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()

	s.busy.Wait()
	s.end()
	s.work.Wait()
	s.client.Close()
	return nil
}

// enter counts a call as in flight until s.busy.Done.
func (s *Source) enter() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	s.busy.Add(1)
	return nil
}

// withSession runs use on the credential's session, and once more on a new one if the first had been forgotten.
func withSession[T any](ctx context.Context, s *Source, credential string, use func(*session) (T, error)) (result T, err error) {
	if err := s.enter(); err != nil {
		return result, notSent(err)
	}
	defer s.busy.Done()

	for range 2 {
		var current *session
		if current, err = s.session(ctx, credential); err != nil {
			return result, notSent(err)
		}
		if result, err = use(current); !errors.Is(err, errForgotten) {
			return result, err
		}
		s.retire(credential, current)
	}
	return result, notSent(err)
}

// session returns the credential's session. Callers that find none share one attempt to open it.
func (s *Source) session(ctx context.Context, credential string) (*session, error) {
	s.mu.Lock()
	if s.closed && s.slots[credential] == nil {
		s.mu.Unlock()
		return nil, errClosed
	}
	sl := s.slots[credential]
	if sl == nil {
		sl = &slot{ready: make(chan struct{})}
		s.slots[credential] = sl
		s.work.Go(func() { s.keep(credential, sl) })
	}
	if credential != "" {
		sl.used = time.Now()
	}
	s.mu.Unlock()

	select {
	case <-sl.ready:
		return sl.session, sl.err
	default:
	}
	select {
	case <-sl.ready:
		return sl.session, sl.err
	case <-ctx.Done():
		return nil, fmt.Errorf("the server is not ready: %w", ctx.Err())
	case <-time.After(s.timeout):
		return nil, errTimeout
	}
}

// retire stops handing out a session. Calls that are on it go on.
func (s *Source) retire(credential string, old *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sl := s.slots[credential]; sl != nil && sl.session == old {
		delete(s.slots, credential)
	}
	old.retire()
}

// keep opens a slot's session and sees it to its end.
func (s *Source) keep(credential string, sl *slot) {
	opened, err := s.open(credential)
	began := time.Now()

	s.mu.Lock()
	sl.session, sl.err = opened, err
	reopened := credential == "" && s.started
	if err != nil {
		delete(s.slots, credential)
	} else if credential == "" {
		s.started = true
	}
	s.mu.Unlock()
	close(sl.ready)

	if err == nil {
		if reopened {
			s.changed() // a server that has restarted may have other tools
		}
		s.awaitEnd(credential, sl)
		s.retire(credential, opened)
		opened.close(s.life)
	}
	if credential == "" && (err == nil || reopened) {
		s.reopenLater(err == nil && time.Since(began) > slowestRestart)
	}
}

// awaitEnd returns when a session is lost, its source is closed, or it is a user's and has been idle.
func (s *Source) awaitEnd(credential string, sl *slot) {
	for {
		select {
		case <-sl.session.retired:
			return
		case <-s.life.Done():
			return
		case <-time.After(userIdle):
		}
		s.mu.Lock()
		idle := credential != "" && time.Since(sl.used) >= userIdle && sl.session.idle()
		s.mu.Unlock()
		if idle {
			return
		}
	}
}

// reopenLater brings the owner's session back without waiting for a call, ever more slowly while it keeps failing.
func (s *Source) reopenLater(wasHealthy bool) {
	s.mu.Lock()
	if wasHealthy {
		s.restart = 0
	}
	s.restart = min(max(2*s.restart, firstRestart), slowestRestart)
	pause := s.restart
	s.reopens++
	turn := s.reopens
	s.mu.Unlock()

	if !loop.Sleep(s.life, pause) {
		return
	}
	s.mu.Lock()
	latest := turn == s.reopens
	s.mu.Unlock()
	if latest {
		_, _ = s.session(s.life, "") // a failure schedules the next attempt
	}
}
