package netguard

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"golang.org/x/net/idna"
)

// maxHeaderBytes bounds a reply's status line and headers, interim replies included.
const maxHeaderBytes = 1 << 20

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// conn is one HTTP/1.1 connection. The goroutine that makes a request writes it and reads the reply.
type conn struct {
	socket net.Conn
	limit  io.LimitedReader
	reader *bufio.Reader
	writer *bufio.Writer

	// forwarder is the proxy that takes this connection's requests in the clear, if there is one.
	forwarder *url.URL
	idleSince time.Time
}

func hostPort(u *url.URL) (string, error) {
	port, known := defaultPorts[u.Scheme]
	host, err := idna.Punycode.ToASCII(u.Hostname())
	if !known || host == "" || err != nil {
		return "", errors.New("not an http or https address")
	}
	return net.JoinHostPort(host, cmp.Or(u.Port(), port)), nil
}

// connect opens a connection for a request, through the environment's proxy if the client may use one.
func (c *Client) connect(req *http.Request) (_ *conn, err error) {
	var proxy *url.URL
	if c.proxy != nil {
		if proxy, err = c.proxy(req); err != nil {
			return nil, err
		}
	}
	first := cmp.Or(proxy, req.URL)
	address, err := hostPort(first)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(req.Context(), 2*dialTimeout)
	defer cancel()
	socket, err := c.dialer.dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	opened := &conn{socket: socket}
	stop := context.AfterFunc(ctx, opened.close)
	stream := c.secure(socket, first)
	opened.use(stream)
	switch {
	case proxy == nil:
	case req.URL.Scheme == "http":
		opened.forwarder = proxy
	default:
		err = opened.tunnel(proxy, req.URL)
		stream = c.secure(stream, req.URL)
		opened.use(stream)
	}
	if secured, ok := stream.(*tls.Conn); ok && err == nil {
		err = secured.HandshakeContext(ctx)
	}
	if !stop() || err != nil {
		opened.close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return opened, nil
}

func (c *Client) secure(stream net.Conn, u *url.URL) net.Conn {
	if u.Scheme != "https" {
		return stream
	}
	config := cmp.Or(c.tls, new(tls.Config)).Clone()
	name, _ := idna.Punycode.ToASCII(u.Hostname())
	config.ServerName, config.NextProtos = cmp.Or(config.ServerName, name), []string{"http/1.1"}
	return tls.Client(stream, config)
}

func (c *conn) use(stream net.Conn) {
	c.limit.R = stream
	c.reader, c.writer = bufio.NewReader(&c.limit), bufio.NewWriter(stream)
}

func (c *conn) tunnel(proxy, target *url.URL) error {
	address, err := hostPort(target)
	if err != nil {
		return err
	}
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address}
	resp, err := c.roundTrip(withProxyUser(req, proxy)) //nolint:bodyclose // What follows is the tunnel.
	if err == nil && resp.StatusCode != http.StatusOK {
		return errors.New("the proxy refused the tunnel")
	}
	return err
}

func withProxyUser(req *http.Request, proxy *url.URL) *http.Request {
	if proxy.User == nil {
		return req
	}
	return withHeader(req, "Proxy-Authorization", basic(proxy.User))
}

// roundTrip writes the request once and reads the head of its final reply.
func (c *conn) roundTrip(req *http.Request) (*http.Response, error) {
	write := req.Write
	if c.forwarder != nil {
		write = withProxyUser(req, c.forwarder).WriteProxy
	}
	writeErr := write(c.writer)
	if writeErr == nil {
		writeErr = c.writer.Flush()
	}
	if writeErr != nil {
		// A server that refuses a large body may have answered before it hung up.
		_ = c.socket.SetReadDeadline(time.Now().Add(time.Second))
	}
	for c.limit.N = maxHeaderBytes; ; {
		resp, err := http.ReadResponse(c.reader, req)
		if err != nil {
			return nil, cmp.Or(writeErr, err)
		}
		if resp.StatusCode >= http.StatusOK {
			c.limit.N, resp.Close = math.MaxInt64, resp.Close || req.Close || writeErr != nil
			return resp, nil
		}
	}
}

// quiet reports whether an idle connection can take a request: the server has neither closed it nor written to it.
// Asking first is what lets the next call work after an upstream restarts, with nothing ever sent twice.
func (c *conn) quiet() (quiet bool) {
	raw, err := c.socket.(syscall.Conn).SyscallConn()
	return err == nil && c.reader.Buffered() == 0 && raw.Read(func(fd uintptr) bool {
		var probe [1]byte
		_, err := syscall.Read(int(fd), probe[:])
		quiet = errors.Is(err, syscall.EAGAIN)
		return true
	}) == nil && quiet
}

func (c *conn) close() { _ = c.socket.Close() }
