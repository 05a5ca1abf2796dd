package httpcall

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/source"
)

const (
	// MaxReply is the most that a reply's body may hold.
	MaxReply = 8 << 20

	maxRedirects = 5
)

// Request is an HTTP request that has been built from a call's arguments.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte

	// UserCredential replaces the configured credential's secret when it is set.
	UserCredential string

	// Follow lets a GET or HEAD follow redirects within its own origin. No other redirect is ever followed.
	Follow bool
}

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte

	// TooLarge says that the body was past MaxReply, and is left out.
	TooLarge bool
}

// Client sends the requests of one source or tool.
type Client struct {
	net      *netguard.Client
	settings Settings
	timeout  time.Duration
	tokens   tokenCache
}

// New returns a client that adds the settings to every request.
func New(net *netguard.Client, settings Settings) (*Client, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	timeout, err := settings.timeout()
	return &Client{net: net, settings: settings, timeout: timeout, tokens: tokenCache{turn: make(chan struct{}, 1)}}, err
}

// NotSent returns the error of a call that is refused before it goes out. The message must quote no value.
func NotSent(format string, args ...any) error {
	return fmt.Errorf("%w: %s", source.ErrNotSent, fmt.Sprintf(format, args...))
}

// BadArguments is NotSent for a call that would be refused again, because its arguments are at fault.
func BadArguments(format string, args ...any) error {
	return fmt.Errorf("%w: %w", source.ErrNotSent, fault.New(fault.Invalid, "invalid_arguments", format, args...))
}

// SetHeader sets a header from an argument, unless its name or value could change the rest of the request.
func (r *Request) SetHeader(name, value string) error {
	if !Settable(name) || !httpguts.ValidHeaderFieldValue(value) {
		return BadArguments("a header has a reserved name, or its value has a line break or a control character")
	}
	if r.Header == nil {
		r.Header = http.Header{}
	}
	r.Header.Set(name, value)
	return nil
}

// Call sends the request and returns its reply as a tool result. Its errors are those of source.Source.
func (c *Client) Call(ctx context.Context, r *Request) (source.Result, error) {
	reply, err := c.Send(ctx, r)
	if err != nil {
		return source.Result{}, err
	}
	return reply.Result(), nil
}

// Send sends the request once.
func (c *Client) Send(ctx context.Context, r *Request) (*Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	address := r.URL
	for hop := 0; ; hop++ {
		req, err := c.prepare(ctx, r, address)
		var resp *http.Response
		if err == nil {
			resp, err = c.net.Do(req) //nolint:bodyclose // ReadBody closes it.
		}
		if err != nil {
			if hop > 0 {
				// The first request did go out, so this must not match ErrNotSent.
				return nil, errors.New("after a redirect: " + err.Error())
			}
			return nil, err
		}

		body, err := netguard.ReadBody(resp, MaxReply)
		reply := &Reply{Status: resp.StatusCode, Header: resp.Header, Body: body, TooLarge: errors.Is(err, netguard.ErrTooLarge)}
		if err != nil && !reply.TooLarge {
			return nil, err
		}
		if gatewayGaveUp(reply.Status) && resp.Request.Method != http.MethodGet && resp.Request.Method != http.MethodHead {
			return nil, errors.New("a gateway answered HTTP " + strconv.Itoa(reply.Status) + " in the server's place")
		}
		if reply.Status == http.StatusUnauthorized {
			if r.UserCredential != "" {
				return nil, source.ErrCredentialRefused
			}
			c.tokens.forget()
		}

		next, err := resp.Location()
		if err != nil {
			return reply, nil
		}
		c.removeKey(next)
		if hop == maxRedirects || !r.follows(reply.Status, req.URL, next) {
			reply.Header.Set("Location", next.String())
			return reply, nil
		}
		address = next.String()
	}
}

func (r *Request) follows(status int, from, to *url.URL) bool {
	return r.Follow && (r.Method == http.MethodGet || r.Method == http.MethodHead) && status/100 == 3 &&
		to.Scheme == from.Scheme && strings.EqualFold(to.Host, from.Host) && to.User == nil
}

func (c *Client) prepare(ctx context.Context, r *Request, address string) (*http.Request, error) {
	req, err := netguard.NewRequest(ctx, r.Method, address, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "holdpoint")
	for name, values := range r.Header {
		req.Header[name] = values
	}
	for name, value := range c.settings.Headers {
		req.Header.Set(name, value)
	}
	return req, c.authorize(req, r.UserCredential)
}

// gatewayGaveUp reports whether a status says that a proxy lost the server's answer, so the server may have acted.
func gatewayGaveUp(status int) bool {
	const cloudflareUnknown, cloudflareTimeout = 520, 524
	return status == http.StatusBadGateway || status == http.StatusGatewayTimeout || status == cloudflareUnknown || status == cloudflareTimeout
}
