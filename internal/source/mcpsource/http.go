package mcpsource

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/source"
)

// remote is the streamable HTTP transport.
type remote struct {
	session *session
	client  *netguard.Client
	url     *url.URL
	header  http.Header
	ownKey  bool // the credential is a user's own

	sessionID string      // written by the handshake alone
	listening atomic.Bool // the server may send a call's questions on the session's own stream

	life context.Context
	end  context.CancelFunc
}

// dial makes the address the session's transport.
func dial(c *session, client *netguard.Client, spec *Spec, credential string) error {
	t := &remote{session: c, client: client, ownKey: credential != "", header: http.Header{
		"Accept":       {"application/json, text/event-stream"},
		"Content-Type": {"application/json"},
		"User-Agent":   {"holdpoint"},
	}}
	var err error
	if t.url, err = spec.address(); err != nil {
		return err
	}
	for name, value := range spec.Headers {
		t.header.Set(name, value)
	}
	switch {
	case !t.ownKey:
	case !httpguts.ValidHeaderFieldValue(credential):
		return source.ErrCredentialRefused
	case spec.CredentialIn == "" || http.CanonicalHeaderKey(spec.CredentialIn) == "Authorization":
		t.header.Set("Authorization", "Bearer "+credential)
	default:
		t.header.Del("Authorization") // the owner's must not speak for a user
		t.header.Set(spec.CredentialIn, credential)
	}
	t.life, t.end = context.WithCancel(context.Background())
	c.transport = t
	return nil
}

func (t *remote) newRequest(ctx context.Context, method string, m *mcpwire.Message) *http.Request {
	req := http.Request{Method: method, URL: t.url, Host: t.header.Get("Host"), Header: maps.Clone(t.header)}
	if t.session.revision != "" {
		req.Header[mcpwire.HeaderRevision] = []string{t.session.revision}
	}
	if t.sessionID != "" {
		req.Header[mcpwire.HeaderSession] = []string{t.sessionID}
	}
	if m != nil {
		body := m.Encode()
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		if t.session.sessionless() {
			req.Header[mcpwire.HeaderMethod] = []string{m.Method}
		}
	}
	return req.WithContext(ctx)
}

func (t *remote) start(x *exchange) error {
	req := t.newRequest(x.ctx, http.MethodPost, &x.request)
	if t.session.sessionless() {
		if x.name != "" {
			req.Header[mcpwire.HeaderName] = []string{mcpwire.HeaderValue(x.name)}
		}
		if x.call != nil {
			mirrorArguments(req.Header, x.call.Tool.InputSchema, x.call.Arguments)
		}
	}
	r := &reply{remote: t, exchange: x, request: req}

	// The caller's own goroutine reads the reply, unless it must also hear the session's stream.
	if !t.listening.Load() {
		x.track(false)
		x.pull, x.release = r.next, r.release
		return nil
	}
	x.track(true)
	x.release = func() { time.AfterFunc(drainTimeout, func() { x.cancel(nil) }) }
	go r.pump()
	return nil
}

func (t *remote) send(ctx context.Context, m *mcpwire.Message) error {
	if t.session.sessionless() {
		return nil // its servers ask nothing mid-call, and the end of a request's connection is its cancellation
	}
	resp, err := t.client.Do(t.newRequest(ctx, http.MethodPost, m))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return t.refusal(resp.StatusCode)
	}
	return nil
}

// forgot reports whether a status says that the server no longer knows the session.
func (t *remote) forgot(x *exchange, status int) bool {
	if t.sessionID == "" {
		return false
	}
	if status != http.StatusBadRequest {
		return status == http.StatusNotFound
	}
	// Many servers say 400 where the protocol says 404. It was the session if a ping is refused alike.
	ping := &mcpwire.Message{ID: jsontext.Value(`"ping-` + string(x.request.ID) + `"`), Method: "ping"}
	resp, err := t.client.Do(t.newRequest(x.ctx, http.MethodPost, ping))
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusBadRequest || resp.StatusCode == http.StatusNotFound
}

// refusal is the error for a status that came without an answer to the request.
func (t *remote) refusal(status int) error {
	err := fmt.Errorf("the server answered HTTP %d %s", status, http.StatusText(status))
	switch status {
	case http.StatusUnauthorized:
		if t.ownKey {
			return source.ErrCredentialRefused
		}
		return notSent(errors.New("the server refused the source's credential (HTTP 401)"))
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return notSent(fmt.Errorf("%w; redirects are not followed, so give the source its final address", err))
	case http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
		http.StatusProxyAuthRequired, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType,
		http.StatusTooManyRequests, http.StatusRequestHeaderFieldsTooLarge:
		return notSent(err)
	}
	return err
}

func (t *remote) close() {
	t.end()
	if t.sessionID == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	if resp, err := t.client.Do(t.newRequest(ctx, http.MethodDelete, nil)); err == nil {
		_ = resp.Body.Close()
	}
}
