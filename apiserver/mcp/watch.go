package mcp

import (
	"context"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source/mcpsource"
)

const (
	// maxWatched bounds the resources of one session or stream, and maxWatching the sessions that watch any.
	maxWatched, maxWatching = 100, 1000

	// unheardLimit is how long a session's subscriptions last without a stream to report on.
	unheardLimit = time.Minute
)

var errTooManyWatched = refusal(mcpwire.CodeInvalidParams, "Too many resources are subscribed to. A client may have %d.", maxWatched)

// watch subscribes to a resource at its source until ctx ends.
func (d *door) watch(ctx context.Context, r *request, uri string, updated func(uri string)) error {
	src, err := d.routeResource(r, uri)
	if err != nil {
		return err
	}
	ctx = mcpsource.WithWatcher(ctx, func() { updated(uri) })
	if _, err = d.gate.Fetch(ctx, r.caller, r.server, src, "resources/subscribe", mcpwire.JSON(map[string]string{"uri": uri})); err != nil {
		return sourceFailure(src, err)
	}
	return nil
}

// offer hands a URI to a stream, unless the stream is far behind or there is none.
func offer(updates chan<- string, uri string) {
	select {
	case updates <- uri:
	default:
	}
}

// watches holds the subscriptions of sessions, which ask for them on one request and hear of them on another.
type watches struct {
	mu      sync.Mutex
	streams map[sessionKey]chan string
	stops   map[sessionKey]map[string]context.CancelFunc
}

func (d *door) subscribeResource(r *request) error {
	w, session, uri := &d.watches, r.session, r.Params.URI
	ctx, stop := context.WithCancel(d.open)
	if !w.add(session, uri, stop) {
		stop()
		return errTooManyWatched
	}
	err := d.watch(ctx, r, uri, func(uri string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		offer(w.streams[session], uri)
	})
	if err != nil {
		w.stop(session, uri)
	}
	return err
}

func (w *watches) add(session sessionKey, uri string, stop context.CancelFunc) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stops[session] == nil && len(w.stops) < maxWatching {
		w.stops[session] = map[string]context.CancelFunc{}
		time.AfterFunc(unheardLimit, func() { w.endIfUnheard(session) })
	}
	stops := w.stops[session]
	if stops == nil || len(stops) >= maxWatched {
		return false
	}
	if earlier := stops[uri]; earlier != nil {
		earlier()
	}
	stops[uri] = stop
	return true
}

func (w *watches) stop(session sessionKey, uri string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if stop := w.stops[session][uri]; stop != nil {
		stop()
		delete(w.stops[session], uri)
	}
}

func (w *watches) endIfUnheard(session sessionKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.streams[session] != nil {
		time.AfterFunc(unheardLimit, func() { w.endIfUnheard(session) })
		return
	}
	for _, stop := range w.stops[session] {
		stop()
	}
	delete(w.stops, session)
}

// hear makes the caller the session's stream until done is called.
func (w *watches) hear(session sessionKey) (updates chan string, done func()) {
	updates = make(chan string, maxWatched)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.streams[session] = updates
	return updates, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.streams[session] == updates {
			delete(w.streams, session)
		}
	}
}
