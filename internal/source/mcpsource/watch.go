package mcpsource

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

const acknowledged = "notifications/subscriptions/acknowledged"

type watcherKey struct{}

// WithWatcher returns the context for asking resources/subscribe. The subscription lasts until ctx ends, across
// restarts of the server, and calls updated, which must not block, whenever the resource may have changed.
func WithWatcher(ctx context.Context, updated func()) context.Context {
	return context.WithValue(ctx, watcherKey{}, updated)
}

// watcher is one subscription to a resource.
type watcher struct {
	uri     string
	updated func()
}

func (s *Source) watch(ctx context.Context, uri, credential string) error {
	updated, ok := ctx.Value(watcherKey{}).(func())
	if !ok {
		return errNotOffered
	}
	w := &watcher{uri, updated}
	subscribe := func() (func(), error) {
		return withSession(ctx, s, credential, func(on *session) (func(), error) { return on.subscribe(ctx, w) })
	}
	hold, err := subscribe()
	if err != nil {
		return err
	}
	go func() {
		for pause := firstRestart; ; pause = min(2*pause, slowestRestart) {
			if err == nil {
				hold()
			}
			if !loop.Sleep(ctx, pause) || s.life.Err() != nil {
				return
			}
			if hold, err = subscribe(); err == nil {
				updated() // a change may have been missed in the gap
			}
		}
	}()
	return nil
}

// subscribe starts a subscription. Hold returns when ctx or the session ends, and ends the subscription.
func (c *session) subscribe(ctx context.Context, w *watcher) (hold func(), err error) {
	if c.offers.Resources == nil || !c.offers.Resources.Subscribe {
		return nil, errNotOffered
	}
	c.mu.Lock()
	c.watchers[w] = true
	c.mu.Unlock()

	var x *exchange
	params := mcpwire.JSON(map[string]string{"uri": w.uri})
	if c.sessionless() {
		x, err = c.listenFor(ctx, w.uri)
	} else {
		_, err = c.ask(ctx, "resources/subscribe", params)
	}
	if err != nil {
		c.unwatch(w)
		return nil, err
	}

	return func() {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if x != nil {
			go func() {
				_, _ = x.await(ctx) // however it ends, the subscription is over
				cancel()
			}()
		}
		select {
		case <-ctx.Done():
			if last := c.unwatch(w); last && x == nil {
				_, _ = c.ask(context.WithoutCancel(ctx), "resources/unsubscribe", params) // updates that still come reach nobody
			}
		case <-c.retired:
		}
	}, nil
}

// listenFor opens a sessionless server's stream for one resource, and waits for its acknowledgement.
func (c *session) listenFor(ctx context.Context, uri string) (*exchange, error) {
	x := c.newExchange("subscriptions/listen", nil)
	x.request.Params = jsontext.Value(`{"notifications":{"resourceSubscriptions":[` + string(mcpwire.JSON(uri)) + `]},"_meta":{` + sessionlessMeta + `}}`)
	m, err := x.await(ctx)
	switch {
	case err != nil:
		return nil, err
	case m.Error != nil:
		return nil, m.Error
	case m.IsResponse():
		return nil, errors.New("the server ended the subscription at once")
	}
	x.endless = true
	return x, nil
}

// unwatch reports whether no other watcher has the resource.
func (c *session) unwatch(w *watcher) (last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.watchers, w)
	for other := range c.watchers {
		if other.uri == w.uri {
			return false
		}
	}
	return true
}

func (c *session) resourceUpdated(params jsontext.Value) {
	uri := mcpwire.NameOf("resources/read", params)
	c.mu.Lock()
	defer c.mu.Unlock()
	for w := range c.watchers {
		if w.uri == uri {
			w.updated()
		}
	}
}
