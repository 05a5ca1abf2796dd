package netguard

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func fetch(t *testing.T, c *Client, address string, body io.Reader) (int, string) {
	t.Helper()
	req, err := NewRequest(t.Context(), http.MethodPost, address, body)
	require.NoError(t, err)
	resp, err := c.Do(req)
	require.NoError(t, err)
	text, err := ReadBody(resp, 1<<20)
	require.NoError(t, err)
	return resp.StatusCode, string(text)
}

func trusting(server *httptest.Server) *Client {
	return New(Options{AllowPrivate: true, TLS: &tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}})
}

func TestConnectionIsReusedUntilTheServerClosesIt(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		_, _ = io.WriteString(w, r.RemoteAddr)
		w.(http.Flusher).Flush()
	}))
	defer server.Close()
	c := trusting(server)
	status, first := fetch(t, c, server.URL, nil)
	require.Equal(t, http.StatusOK, status)
	_, second := fetch(t, c, server.URL, nil)
	require.Equal(t, first, second)

	server.CloseClientConnections()
	_, third := fetch(t, c, server.URL, nil)
	require.NotEqual(t, first, third)

	req, _ := NewRequest(t.Context(), http.MethodGet, server.URL, nil)
	_, err := New(Options{AllowPrivate: true}).Do(req)
	require.ErrorIs(t, err, ErrNotSent)
	require.ErrorContains(t, err, "certificate")
}

func TestUnfinishedReplyNeverReachesTheNextRequest(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.URL.Path)
		if r.URL.Path == "/endless" {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	c := New(Options{AllowPrivate: true})
	for _, cancelled := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		req, _ := NewRequest(ctx, http.MethodGet, server.URL+"/endless", nil)
		resp, err := c.Do(req)
		require.NoError(t, err)
		if cancelled {
			time.AfterFunc(10*time.Millisecond, cancel)
			_, err = ReadBody(resp, 1<<20)
			require.ErrorIs(t, err, context.Canceled)
		}
		require.NoError(t, resp.Body.Close())
		_, text := fetch(t, c, server.URL+"/next", nil)
		require.Equal(t, "/next", text)
		cancel()
	}
}

func TestRefusalOfALargeBodyIsRead(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) }))
	defer server.Close()
	status, _ := fetch(t, New(Options{AllowPrivate: true}), server.URL, bytes.NewReader(make([]byte, 32<<20)))
	require.Equal(t, http.StatusRequestEntityTooLarge, status)
}

func TestHeadersAreCheckedBothWays(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Padding", strings.Repeat("x", maxHeaderBytes))
	}))
	defer server.Close()
	c := New(Options{AllowPrivate: true})
	req, _ := NewRequest(t.Context(), http.MethodGet, server.URL, nil)
	_, err := c.Do(req)
	require.Error(t, err)
	require.NotErrorIs(t, err, ErrNotSent)

	req.Header.Set("Name", "one\r\nOther: two")
	_, err = c.Do(req)
	require.ErrorIs(t, err, ErrNotSent)
}

func TestProxyForwardsPlainRequestsAndTunnelsTLS(t *testing.T) {
	t.Parallel()
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "secure"+r.Header.Get("Proxy-Authorization"))
	}))
	defer secure.Close()
	var signedIn atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") == basic(url.UserPassword("user", "pass")) {
			signedIn.Add(1)
		}
		if r.Method != http.MethodConnect {
			_, _ = io.WriteString(w, r.RequestURI)
			return
		}
		target, _ := net.Dial("tcp", secure.Listener.Addr().String())
		client, _, _ := http.NewResponseController(w).Hijack()
		defer target.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(client, target)
		_, _ = io.Copy(target, client)
	}))
	defer proxy.Close()
	c := trusting(secure)
	defer c.Close()
	c.proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.Listener.Addr().String(), User: url.UserPassword("user", "pass")})

	_, text := fetch(t, c, secure.URL, nil)
	require.Equal(t, "secure", text)
	_, text = fetch(t, c, proxy.URL+"/plain", nil)
	require.Equal(t, proxy.URL+"/plain", text)
	require.EqualValues(t, 2, signedIn.Load())
}
