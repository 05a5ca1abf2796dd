package netguard_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/netguard"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func get(ctx context.Context, client *netguard.Client, address string) (int, error) {
	req, err := netguard.NewRequest(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return 0, err
	}
	_, err = netguard.ReadBody(resp, 1000)
	return resp.StatusCode, err
}

func TestAddressesAreClassifiedWithoutDialling(t *testing.T) {
	t.Parallel()
	for address := range strings.FieldsSeq(`127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 0.1.2.3 224.0.0.1
		255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::`) {
		require.True(t, netguard.IsPrivate(netip.MustParseAddr(address)), address)
	}
	for address := range strings.FieldsSeq(`203.0.113.7 172.32.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::203.0.113.7`) {
		require.False(t, netguard.IsPrivate(netip.MustParseAddr(address)), address)
	}
	for address, want := range map[string]bool{"http://LOCALHOST.:80/": true, "http://[::1]/": true, "https://203.0.113.7/": false} {
		require.Equal(t, want, netguard.IsPrivateURL(t.Context(), address), address)
	}
}

func TestLoopbackIsRefusedUnlessAllowed(t *testing.T) {
	t.Parallel()
	var hits atomic.Int32
	server := serve(t, func(http.ResponseWriter, *http.Request) { hits.Add(1) })
	byName := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)

	for _, opts := range []netguard.Options{{}, {Allow: []string{"10.0.0.0/8", "127.0.0.1:1", "other.example"}}} {
		for _, address := range []string{server.URL, byName} {
			_, err := get(t.Context(), netguard.New(opts), address)
			require.ErrorIs(t, err, netguard.ErrPrivate)
			require.ErrorIs(t, err, netguard.ErrNotSent)
		}
	}
	require.Zero(t, hits.Load())

	for _, opts := range []netguard.Options{
		{AllowPrivate: true}, {Allow: []string{"127.0.0.0/8"}}, {Allow: []string{"127.0.0.1"}}, {Allow: []string{server.Listener.Addr().String()}},
	} {
		_, err := get(t.Context(), netguard.New(opts), server.URL)
		require.NoError(t, err)
	}
}

func TestRequestOnAReusedConnectionIsNeverResent(t *testing.T) {
	t.Parallel()
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		var (
			drops atomic.Int32
			conns sync.Map
		)
		server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			if _, reused := conns.LoadOrStore(r.RemoteAddr, true); reused || drops.Load() > 0 {
				drops.Add(1)
				panic(http.ErrAbortHandler)
			}
		})
		client := netguard.New(netguard.Options{AllowPrivate: true})
		var err error
		for range 100 {
			req, _ := netguard.NewRequest(t.Context(), method, server.URL+"/s3cret", strings.NewReader(""))
			req.Header.Set("Idempotency-Key", "k")
			var resp *http.Response
			if resp, err = client.Do(req); err != nil {
				break
			}
			require.NoError(t, resp.Body.Close())
		}
		require.Error(t, err, "no connection was reused")
		require.NotErrorIs(t, err, netguard.ErrNotSent)
		require.NotContains(t, err.Error(), "s3cret")
		require.EqualValues(t, 1, drops.Load())
	}
}

func TestFailuresSayWhetherTheRequestWentOut(t *testing.T) {
	t.Parallel()
	client := netguard.New(netguard.Options{AllowPrivate: true})

	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	_, err := get(t.Context(), client, untrusted.URL)
	require.ErrorIs(t, err, netguard.ErrNotSent)
	require.ErrorContains(t, err, "certificate")

	_, err = client.Standard().Get(untrusted.URL + "/s3cret")
	require.NotContains(t, netguard.Scrub(err).Error(), "s3cret")

	ctx, cancel := context.WithCancel(t.Context())
	hanging := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	_, err = get(ctx, client, hanging.URL)
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, netguard.ErrNotSent)
}

func TestRedirectIsReturned(t *testing.T) {
	t.Parallel()
	server := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/next", http.StatusFound) })
	status, err := get(t.Context(), netguard.New(netguard.Options{AllowPrivate: true}), server.URL)
	require.NoError(t, err)
	require.Equal(t, http.StatusFound, status)
}
