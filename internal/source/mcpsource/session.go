package mcpsource

import (
	"cmp"
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
)

// asideTimeout bounds the sending of a notification or of an answer to the server's own request.
const asideTimeout = 10 * time.Second

// transport carries a session's messages.
type transport interface {
	// start sends a request. What belongs to it then comes from x.pull if that is set, or else to x.inbox.
	start(x *exchange) error

	// send delivers a notification or a response.
	send(ctx context.Context, m *mcpwire.Message) error

	// listen begins to hear what the server says outside any request, once the handshake is over.
	listen()

	close()
}

// session is one conversation with the server, under one credential.
type session struct {
	transport transport
	timeout   time.Duration
	changed   func()

	// These are written by the handshake alone.
	revision string
	offers   capabilities

	lastID  atomic.Int64
	retired chan struct{}
	retire  func()

	mu       sync.Mutex
	inFlight map[int64]*exchange
	dropped  map[int64]time.Time // calls given up on, and until when the server may still be running them
	watchers map[*watcher]bool
	user     string // whom the first call was for
	shared   bool   // calls have been made for more than one user
}

func newSession(s *Source, credential string) *session {
	c := &session{
		timeout:  s.timeout,
		changed:  func() {},
		retired:  make(chan struct{}),
		inFlight: map[int64]*exchange{},
		dropped:  map[int64]time.Time{},
		watchers: map[*watcher]bool{},
	}
	c.retire = sync.OnceFunc(func() { close(c.retired) })
	if credential == "" {
		c.changed = s.changed
	}
	return c
}

func (c *session) sessionless() bool { return c.revision == mcpwire.Sessionless }

func (c *session) idle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.inFlight) == 0 && len(c.watchers) == 0
}

// close lets the requests in flight end by themselves, unless ctx ends first.
func (c *session) close(ctx context.Context) {
	c.mu.Lock()
	var left []*exchange
	for _, x := range c.inFlight {
		left = append(left, x)
	}
	c.mu.Unlock()

	for _, x := range left {
		select {
		case <-x.ctx.Done():
		case <-ctx.Done():
			x.cancel(errClosed)
			c.sendBriefly(x.cancellation())
		}
	}
	c.transport.close()
}

// ask sends a request other than a tool call and returns its result.
func (c *session) ask(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
	x := c.newExchange(method, nil)
	if c.sessionless() {
		x.name = mcpwire.NameOf(method, params)
		params = mcpwire.With(params, `"_meta":{`+sessionlessMeta+`}`)
	}
	x.request.Params = params

	m, err := x.await(ctx)
	switch {
	case err != nil:
		return nil, err
	case m.Error != nil:
		return nil, m.Error
	case m.Result.Kind() != '{':
		return nil, errUnreadable
	}
	return m.Result, nil
}

// route takes a message that did not come as part of one request's reply. It never blocks on a caller.
func (c *session) route(m *mcpwire.Message) {
	var x *exchange
	switch m.Method {
	case "":
		x = c.answered(m.ID)
	case "notifications/progress", acknowledged:
		var p struct {
			Token jsontext.Value `json:"progressToken"`
			Meta  struct {
				Subscription jsontext.Value `json:"io.modelcontextprotocol/subscriptionId"`
			} `json:"_meta"`
		}
		if json.Unmarshal(m.Params, &p, mcpwire.Lenient) == nil {
			c.mu.Lock()
			x = c.inFlight[cmp.Or(parseID(p.Token), parseID(p.Meta.Subscription))]
			c.mu.Unlock()
		}
	case "notifications/message":
		// A log line may tell of an earlier call, so it is passed on only while one user has had the session.
		if only, shared := c.onlyCall(); !shared {
			x = only
		}
	case "elicitation/create":
		x, _ = c.onlyCall()
	}
	if x == nil || !x.deliver(m) {
		c.unclaimed(m)
	}
}

// answered returns the request that a response ends.
func (c *session) answered(rawID jsontext.Value) *exchange {
	id := parseID(rawID)
	c.mu.Lock()
	defer c.mu.Unlock()
	x := c.inFlight[id]
	delete(c.inFlight, id)
	delete(c.dropped, id)
	return x
}

// onlyCall returns the tool call that the server is running, if it can be running no other.
func (c *session) onlyCall() (only *exchange, shared bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetDropped()
	if len(c.dropped) > 0 {
		return nil, c.shared
	}
	for _, x := range c.inFlight {
		if !x.runsCallerCode() {
			continue
		}
		if only != nil {
			return nil, c.shared
		}
		only = x
	}
	return only, c.shared
}

func (c *session) forgetDropped() {
	for id, until := range c.dropped {
		if time.Now().After(until) {
			delete(c.dropped, id)
		}
	}
}

// unclaimed handles a message that no call takes.
func (c *session) unclaimed(m *mcpwire.Message) {
	switch {
	case m.Method == "notifications/tools/list_changed":
		c.changed()
	case m.Method == "notifications/resources/updated":
		c.resourceUpdated(m.Params)
	case !m.IsRequest():
	case m.Method == "ping":
		c.sendAside(&mcpwire.Message{ID: m.ID, Result: jsontext.Value("{}")})
	case m.Method == "elicitation/create":
		c.refuse(m, mcpwire.CodeInvalidRequest, "Holdpoint cannot tell whose call this question belongs to, so it asks nobody")
	default:
		c.refuse(m, mcpwire.CodeMethodNotFound, "Holdpoint does not pass this request on to agents")
	}
}

func (c *session) refuse(m *mcpwire.Message, code int64, why string) {
	c.sendAside(&mcpwire.Message{ID: m.ID, Error: &source.RPCError{Code: code, Message: why}})
}

// sendAside sends a message on which nothing of ours depends.
func (c *session) sendAside(m *mcpwire.Message) { go c.sendBriefly(m) }

func (c *session) sendBriefly(m *mcpwire.Message) {
	ctx, cancel := context.WithTimeout(context.Background(), asideTimeout)
	defer cancel()
	_ = c.transport.send(ctx, m)
}

// parseID returns zero, which no request has, for an id that is not one of ours.
func parseID(raw jsontext.Value) int64 {
	id, _ := strconv.ParseInt(string(raw), 10, 64)
	return id
}
