package mcpsource

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

const (
	// drainTimeout is how long a finished stream gets to end by itself, so that its connection can be used again.
	drainTimeout = time.Second

	// maxResumes is how often in a row reopening a stream may fail.
	maxResumes = 3

	defaultRetry = 500 * time.Millisecond
)

// reply reads what the server answers to one POST.
type reply struct {
	remote   *remote
	exchange *exchange
	request  *http.Request

	resp      *http.Response
	replies   mcpwire.Replies
	resumedAt string
	resumes   int
}

// next returns the next message, and sends the request first if it has not.
func (r *reply) next() (*mcpwire.Message, error) {
	if r.resp == nil {
		if m, err := r.post(); m != nil || err != nil {
			return m, err
		}
	}
	for {
		data, err := r.replies.Next()
		switch {
		case errors.Is(err, mcpwire.ErrTooLarge):
			return nil, err
		case err != nil && r.resume():
			continue
		case err != nil:
			return nil, errNoReply
		}
		m, err := mcpwire.Parse(data)
		if err == nil && (!m.IsResponse() || bytes.Equal(m.ID, r.exchange.request.ID)) {
			return m, nil
		}
		if !mcpwire.IsEventStream(r.resp) {
			return nil, errUnreadable
		}
	}
}

// post sends the request. It returns a message only when that came with a status of failure.
func (r *reply) post() (*mcpwire.Message, error) {
	t, x := r.remote, r.exchange
	resp, err := t.client.Do(r.request) //nolint:bodyclose // release closes it
	if err != nil {
		return nil, err
	}
	r.resp = resp
	r.replies.Start(resp)

	status := resp.StatusCode
	switch {
	case status/100 == 2:
		if x.request.Method == "initialize" {
			t.sessionID = resp.Header.Get(mcpwire.HeaderSession)
		}
		return nil, nil
	case t.forgot(x, status):
		return nil, errForgotten
	case status == http.StatusUnauthorized:
		return nil, t.refusal(status)
	}
	if data, err := r.replies.Next(); err == nil {
		if m, err := mcpwire.Parse(data); err == nil && m.Error != nil && bytes.Equal(m.ID, x.request.ID) {
			return m, nil
		}
	}
	return nil, t.refusal(status)
}

// resume reopens a stream that ended early. It asks for the rest of the reply, and does not repeat the request.
func (r *reply) resume() bool {
	t, ctx := r.remote, r.exchange.ctx
	if r.replies.LastEventID == "" || t.session.sessionless() {
		return false
	}
	if r.resumedAt != r.replies.LastEventID {
		r.resumedAt, r.resumes = r.replies.LastEventID, 0
	}
	for r.resumes < maxResumes && loop.Sleep(ctx, cmp.Or(r.replies.Retry, defaultRetry)) {
		req := t.newRequest(ctx, http.MethodGet, nil)
		req.Header.Set("Last-Event-Id", r.replies.LastEventID)
		resp, err := t.client.Do(req)
		if err != nil {
			r.resumes++
			continue
		}
		_ = r.resp.Body.Close()
		r.resp = resp
		r.replies.Start(resp)
		return resp.StatusCode == http.StatusOK && mcpwire.IsEventStream(resp)
	}
	return false
}

// pump hands the reply to the exchange's inbox.
func (r *reply) pump() {
	x := r.exchange
	defer r.drain()
	for {
		m, err := r.next()
		if err != nil || m.IsResponse() {
			x.settle(outcome{m, err})
			return
		}
		select {
		case x.inbox <- m:
		case <-x.ctx.Done():
			return
		}
	}
}

func (r *reply) release() {
	x := r.exchange
	if r.resp == nil || !mcpwire.IsEventStream(r.resp) {
		r.closeBody()
		x.cancel(nil)
		return
	}
	go func() {
		timer := time.AfterFunc(drainTimeout, func() { x.cancel(nil) })
		r.drain()
		timer.Stop()
		x.cancel(nil)
	}()
}

func (r *reply) drain() {
	if r.resp != nil {
		_, _ = io.CopyN(io.Discard, r.resp.Body, 1<<16)
	}
	r.closeBody()
}

func (r *reply) closeBody() {
	if r.resp != nil {
		_ = r.resp.Body.Close()
	}
}
