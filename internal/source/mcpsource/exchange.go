package mcpsource

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/otel/trace"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
)

// inboxSize is how many notifications wait for a slow caller before later ones are dropped.
const inboxSize = 64

// exchange is one request and all that the server sends for it.
type exchange struct {
	session *session
	id      int64
	request mcpwire.Message
	name    string          // for the Mcp-Name header
	call    *source.Request // nil unless the request is a tool call

	// ctx outlives the caller's, because a call may wait for a form with its stream open.
	ctx    context.Context
	cancel context.CancelCauseFunc

	started bool
	endless bool // it is a subscription that has begun, and has no time limit
	pull    func() (*mcpwire.Message, error)
	release func() // hands back what pull reads from, and then cancels ctx
	inbox   chan *mcpwire.Message
	outcome chan outcome
	settled *outcome
}

type outcome struct {
	response *mcpwire.Message
	err      error
}

func (c *session) newExchange(method string, call *source.Request) *exchange {
	x := &exchange{session: c, id: c.lastID.Add(1), call: call}
	x.request.ID, x.request.Method = strconv.AppendInt(nil, x.id, 10), method
	x.ctx, x.cancel = context.WithCancelCause(context.Background())
	return x
}

// runsCallerCode reports whether the server may ask a question or log a line on behalf of this request.
func (x *exchange) runsCallerCode() bool {
	return x.call != nil || x.request.Method == "prompts/get" || x.request.Method == "resources/read"
}

// track lets the session find the exchange. With an inbox, other goroutines can hand it messages.
func (x *exchange) track(withInbox bool) {
	if withInbox {
		x.inbox, x.outcome = make(chan *mcpwire.Message, inboxSize), make(chan outcome, 1)
	}
	c := x.session
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inFlight[x.id] = x
	if x.call != nil {
		if c.user == "" {
			c.user = x.call.Caller.UserID
		}
		c.shared = c.shared || c.user != x.call.Caller.UserID
	}
}

// deliver reports whether the exchange took the message. It does not block.
func (x *exchange) deliver(m *mcpwire.Message) bool {
	if m.IsResponse() {
		x.settle(outcome{response: m})
		return true
	}
	select {
	case x.inbox <- m:
		return true
	default:
		return false
	}
}

// settle gives the exchange its outcome, unless it has one.
func (x *exchange) settle(o outcome) {
	select {
	case x.outcome <- o:
	default:
	}
}

// await sends the request if that is still to do, and returns its response, a tool call's question or a
// subscription's acknowledgement. After those two the exchange is still open: await it again, or end it.
func (x *exchange) await(ctx context.Context) (*mcpwire.Message, error) {
	stop := context.AfterFunc(ctx, func() { x.cancel(ctx.Err()) })
	defer stop()
	limit := x.session.timeout
	if x.request.Method == "initialize" {
		limit = openTimeout
	}
	timer := time.AfterFunc(limit, func() { x.cancel(errTimeout) })
	defer timer.Stop()
	if x.endless {
		timer.Stop()
	}

	if !x.started {
		x.started = true
		if err := ctx.Err(); err != nil {
			return nil, x.end(notSent(err))
		}
		if span := trace.SpanFromContext(ctx); span.IsRecording() {
			x.ctx = trace.ContextWithSpan(x.ctx, span)
		}
		if err := x.session.transport.start(x); err != nil {
			return nil, x.end(err)
		}
	}
	for {
		m, err := x.next()
		switch {
		case err != nil:
			return nil, x.end(err)
		case m.IsResponse():
			return m, x.end(nil)
		case x.call != nil && m.IsRequest() && m.Method == "elicitation/create":
			return m, nil
		case m.Method == acknowledged && x.request.Method == "subscriptions/listen" && !x.endless:
			return m, nil
		case m.Method == "notifications/progress", m.Method == "notifications/message":
			if x.call != nil && x.call.Notify != nil && m.Params.Kind() == '{' {
				x.call.Notify(m.Method, m.Params)
			}
		default:
			x.session.unclaimed(m)
		}
	}
}

func (x *exchange) next() (*mcpwire.Message, error) {
	if x.pull != nil {
		return x.pull()
	}
	if x.settled == nil {
		select {
		case m := <-x.inbox:
			return m, nil
		case o := <-x.outcome:
			x.settled = &o
		case <-x.ctx.Done():
			return nil, context.Cause(x.ctx)
		}
	}
	// What the server sent before its response is passed on before it.
	if len(x.inbox) > 0 {
		return <-x.inbox, nil
	}
	return x.settled.response, x.settled.err
}

// end closes the exchange and returns the error to report. A server that may still be working is told to stop.
func (x *exchange) end(err error) error {
	unsent := errors.Is(err, source.ErrNotSent) || errors.Is(err, source.ErrCredentialRefused) || errors.Is(err, errForgotten)
	abandoned := err != nil && !unsent && x.ctx.Err() != nil
	if abandoned {
		err = context.Cause(x.ctx)
	}

	c := x.session
	c.mu.Lock()
	if _, open := c.inFlight[x.id]; open && err != nil && !unsent && x.runsCallerCode() {
		c.forgetDropped()
		c.dropped[x.id] = time.Now().Add(c.timeout)
	}
	delete(c.inFlight, x.id)
	c.mu.Unlock()

	if abandoned && (x.runsCallerCode() || x.endless) {
		c.sendAside(x.cancellation())
	}
	if x.release != nil {
		x.release()
	} else {
		x.cancel(nil)
	}
	return err
}

func (x *exchange) cancellation() *mcpwire.Message {
	return &mcpwire.Message{Method: "notifications/cancelled", Params: jsontext.Value(`{"requestId":` + string(x.request.ID) + `}`)}
}
