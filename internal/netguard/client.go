// Package netguard is the one outbound HTTP client, for sources, webhooks and notifications.
//
// It refuses private addresses when it dials, unless they are allowed. It follows no redirect and
// never sends a request twice. Its errors say whether the request may have arrived, and never
// hold the URL, a header or a body.
package netguard

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// idleTimeout is below the 5 seconds after which Node, Apache and uvicorn drop an idle connection.
// A request that crosses such a drop has an unknown outcome, which costs more than a new handshake.
const idleTimeout = 4 * time.Second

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
	transport *http.Transport
}

// New returns a client. Make one and keep it.
func New(opts Options) *Client {
	// HTTP/2 is left off: its transport repeats a request after some stream resets, and offers no hook to stop that.
	var protocols http.Protocols
	protocols.SetHTTP1(true)

	return &Client{transport: &http.Transport{
		// The transport asks for the proxy before every attempt, which makes this the place to stop a second one.
		Proxy: func(req *http.Request) (*url.URL, error) {
			if sent, ok := req.Context().Value(sentKey{}).(*atomic.Bool); ok && sent.Load() {
				return nil, io.ErrUnexpectedEOF
			}
			if opts.AllowPrivate {
				return http.ProxyFromEnvironment(req)
			}
			return nil, nil
		},
		DialContext:            newDialer(opts).dial,
		Protocols:              &protocols,
		TLSClientConfig:        opts.TLS,
		TLSHandshakeTimeout:    dialTimeout,
		MaxIdleConnsPerHost:    256,
		MaxIdleConns:           1024,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: 1 << 20,
	}}
}

type sentKey struct{}

// Do sends the request once. A redirect comes back as the response that it is. The error is an *Error.
func (c *Client) Do(req *http.Request) (*http.Response, error) {
	sent := new(atomic.Bool)
	ctx := context.WithValue(req.Context(), sentKey{}, sent)
	req = req.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }}))

	if user := req.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.Header = req.Header.Clone()
		req.SetBasicAuth(user.Username(), password)
	}

	if trace.SpanFromContext(ctx).IsRecording() {
		req.Header = req.Header.Clone()
		propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(req.Header))
	}

	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, describe(req.Context(), err, sent.Load())
	}
	return resp, nil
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
func (c *Client) Close() { c.transport.CloseIdleConnections() }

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

	body, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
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
