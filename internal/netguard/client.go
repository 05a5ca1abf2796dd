// Package netguard is the one outbound HTTP client, for sources, webhooks and notifications.
//
// It refuses private addresses when it dials, unless they are allowed. It follows no redirect and
// never sends a request twice. Its errors say whether the request may have arrived, and never
// hold the URL, a header or a body.
//
// It writes and reads with net/http but keeps its own connections, because http.Transport sends some requests
// again when a reused connection drops, and hands each one through two more goroutines.
package netguard

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/net/http/httpguts"

	"github.com/holdpoint/holdpoint/internal/sized"
)

// Options says where a client may connect. The zero value reaches public addresses only.
type Options struct {
	// AllowPrivate lifts the guard, because an admin chose the address. Only such a client uses HTTPS_PROXY,
	// since a proxy hides the address that is reached in the end.
	AllowPrivate bool

	// Allow lists private places that may be reached all the same. See CheckAllowed for the form of an entry.
	Allow []string

	// TLS replaces the default settings. It may be nil.
	TLS *tls.Config
}

// Client keeps connections alive and is safe for concurrent use. A request's context is its only deadline.
type Client struct {
	dialer *dialer
	tls    *tls.Config
	proxy  func(*http.Request) (*url.URL, error)
	pool   pool
}

// New returns a client. Make one and keep it.
func New(opts Options) *Client {
	c := &Client{dialer: newDialer(opts), tls: opts.TLS, pool: pool{idle: map[origin][]*conn{}}}
	if opts.AllowPrivate {
		c.proxy = http.ProxyFromEnvironment
	}
	return c
}

// Do sends the request once. A redirect comes back as the response that it is. The error is an *Error.
func (c *Client) Do(req *http.Request) (*http.Response, error) {
	ctx, to := req.Context(), origin{req.URL.Scheme, req.URL.Host}
	req, err := prepare(req)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, describe(ctx, err, false)
	}
	on := c.pool.take(to)
	if on == nil {
		if on, err = c.connect(req); err != nil {
			return nil, describe(ctx, err, false)
		}
	}
	b := &body{pool: &c.pool, to: to, conn: on, stop: context.AfterFunc(ctx, on.close)}
	resp, err := on.roundTrip(req)
	if err != nil {
		b.release(false)
		return nil, describe(ctx, err, true)
	}
	if b.reader, b.reusable = resp.Body, !resp.Close; resp.Body == http.NoBody {
		b.release(true)
	} else {
		resp.Body = b
	}
	return resp, nil
}

// prepare checks the request's headers, and adds the URL's user and the trace.
func prepare(req *http.Request) (*http.Request, error) {
	if user := req.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		req = withHeader(req, "Authorization", basic(user))
	}
	if ctx := req.Context(); trace.SpanFromContext(ctx).IsRecording() {
		carrier := propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(ctx, carrier)
		for name, value := range carrier {
			req = withHeader(req, name, value)
		}
	}
	for name, values := range req.Header {
		if !httpguts.ValidHeaderFieldName(name) || slices.ContainsFunc(values, func(v string) bool { return !httpguts.ValidHeaderFieldValue(v) }) {
			return nil, errors.New("a header is not valid")
		}
	}
	return req, nil
}

// withHeader returns a copy of the request with one more header.
func withHeader(req *http.Request, name, value string) *http.Request {
	copied := *req
	copied.Header = http.Header{}
	maps.Copy(copied.Header, req.Header)
	copied.Header.Set(name, value)
	return &copied
}

func basic(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

// body hands its connection back once it has been read to its end, and closes the connection otherwise.
type body struct {
	reader   io.Reader
	pool     *pool
	to       origin
	conn     *conn
	stop     func() bool
	reusable bool
	released atomic.Bool
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.reader.Read(p)
	if err != nil {
		b.release(err == io.EOF)
	}
	return n, err
}

func (b *body) Close() error {
	b.release(false)
	return nil
}

func (b *body) release(whole bool) {
	switch {
	case b.released.Swap(true):
	case b.stop() && whole && b.reusable:
		b.pool.put(b.to, b.conn)
	default:
		b.conn.close()
	}
}

// RoundTrip is Do under the name that http.RoundTripper wants.
func (c *Client) RoundTrip(req *http.Request) (*http.Response, error) { return c.Do(req) }

// Standard returns the client for a library that takes an *http.Client.
// net/http adds the URL to the errors of such a client, so pass them through Scrub.
func (c *Client) Standard() *http.Client {
	return &http.Client{
		Transport:     c,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Close drops the idle connections. Requests in flight go on.
func (c *Client) Close() { c.pool.closeIdle(0) }

// NewRequest is http.NewRequestWithContext with an error that does not quote the URL.
func NewRequest(ctx context.Context, method, address string, body io.Reader) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, &Error{Cause: "the address or method is not valid"}
	}
	return req, nil
}

// ErrTooLarge is ReadBody's error for a body past its limit.
var ErrTooLarge = errors.New("the reply is too large")

// ReadBody reads and closes a response's body of at most limit bytes. Any other error is an *Error.
func ReadBody(resp *http.Response, limit int64) ([]byte, error) {
	defer resp.Body.Close()

	body, err := sized.ReadAll(io.LimitReader(resp.Body, limit+1))
	if err != nil {
		return nil, describe(resp.Request.Context(), err, true)
	}
	if int64(len(body)) > limit {
		return nil, ErrTooLarge
	}
	return body, nil
}

// CheckURL says why an address cannot be called, without quoting it.
func CheckURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || strings.TrimSpace(u.Hostname()) == "" {
		return errors.New("must be an http:// or https:// address")
	}
	return nil
}
