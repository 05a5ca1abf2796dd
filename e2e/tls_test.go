package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/store/storetest"
)

// certificate is self-signed, for loopback, and good for a server or a client.
type certificate struct {
	tls.Certificate
	certFile, keyFile string
	pool              *x509.CertPool
}

func newCertificate(t *testing.T) *certificate {
	t.Helper()
	return certificateUntil(t, time.Now().Add(time.Hour))
}

func certificateUntil(t *testing.T, end time.Time) *certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: end}
	template.Subject.CommonName = "loopback"
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	c := &certificate{certFile: write("CERTIFICATE", signed), keyFile: write("PRIVATE KEY", private), pool: x509.NewCertPool()}
	c.Certificate, err = tls.LoadX509KeyPair(c.certFile, c.keyFile)
	require.NoError(t, err)
	c.pool.AddCert(c.Leaf)
	return c
}

func TestItServesHTTPS(t *testing.T) {
	t.Parallel()
	cert := newCertificate(t)
	s := newSite(t, append(outsideFlags(t, storetest.URL(t)), "--tls-cert", cert.certFile, "--tls-key", cert.keyFile)...)
	s.serve()
	public, err := s.Await(t.Context(), `ready at (https://\S+)\n`)
	require.NoError(t, err)
	_, agent := s.newBank()

	browser := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: cert.pool}, ForceAttemptHTTP2: true}}
	defer browser.CloseIdleConnections()
	pending := hold(t, agent, "bank__pay", payment)
	signInAndApprove(t, browser, public, pending)
	require.Equal(t, "succeeded", outcome(t, agent, pending.ID).Status)

	renewed := newCertificate(t)
	require.NoError(t, errors.Join(os.Rename(renewed.certFile, cert.certFile), os.Rename(renewed.keyFile, cert.keyFile)))
	require.Eventually(t, func() bool {
		conn, err := tls.Dial("tcp", strings.TrimPrefix(public, "https://"), &tls.Config{RootCAs: renewed.pool})
		return err == nil && conn.Close() == nil
	}, patience, 10*poll, "a renewed certificate is served without a restart")
}

func TestSettingsThatCannotWorkStopTheStart(t *testing.T) {
	t.Parallel()
	good, expired := newCertificate(t), certificateUntil(t, time.Now().Add(-time.Hour))
	for want, flags := range map[string][]string{
		"--tls-cert and --tls-key: ": {"--tls-cert", good.certFile, "--tls-key", good.certFile},
		"is valid only from":         {"--tls-cert", expired.certFile, "--tls-key", expired.keyFile},
		"must start with https://":   {"--tls-cert", good.certFile, "--tls-key", good.keyFile, "--public-url", "http://holdpoint.example.com"},
		"--otlp-endpoint must be":    {"--otlp-endpoint", deadAddress(t)},
		`"msg":"Holdpoint cannot go on","error":"--public-url must be`: {"--log-format", "json", "--public-url", "holdpoint.example.com"},
	} {
		require.Contains(t, newSite(t).fails(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...), want)
	}
}

// temporalFront puts TLS before the test's Temporal, and passes on only the requests that admits accepts.
func temporalFront(t *testing.T, config *tls.Config, admits func(*http.Request) bool) string {
	t.Helper()
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: temporalAddress()})
	proxy.Transport = transport
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !admits(r) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	front.TLS, front.EnableHTTP2 = config, true
	front.StartTLS()
	t.Cleanup(front.Close)
	return front.Listener.Addr().String()
}

func TestItSignsInToTemporal(t *testing.T) {
	t.Parallel()
	const apiKey = "a-key-for-temporal"
	server, client := newCertificate(t), newCertificate(t)
	for name, c := range map[string]struct {
		clientAuth    tls.ClientAuthType
		header, cause string
		flags         []string
	}{
		"mutual TLS": {tls.RequireAndVerifyClientCert, "", "", []string{"--temporal-cert", client.certFile, "--temporal-key", client.keyFile}},
		"API key":    {tls.NoClientCert, "Bearer " + apiKey, "Unauthorized", []string{"--temporal-api-key", apiKey}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := &tls.Config{Certificates: []tls.Certificate{server.Certificate}, ClientAuth: c.clientAuth, ClientCAs: client.pool}
			front := temporalFront(t, config, func(r *http.Request) bool { return r.Header.Get("Authorization") == c.header })
			namespace := newNamespace()
			s := newSite(t, "--database-url", storetest.URL(t), "--temporal-address", front, "--temporal-namespace", namespace, "--temporal-ca", server.certFile)
			s.serve()
			require.Regexp(t, `failed +temporal.*`+c.cause, s.fails("doctor"), "without its credential")
			require.NoError(t, s.Stop())

			s.flags = append(s.flags, c.flags...)
			s.serve()
			_, agent := s.newBank()
			pending := hold(t, agent, "bank__pay", payment)
			s.approve(agent, pending)

			operator := s.session(admin)
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				reply, err := operator.Send(t.Context(), http.MethodGet, "/temporal/api/v1/namespaces/"+namespace+"/workflows", nil)
				require.NoError(c, err)
				require.Contains(c, string(reply.Body), pending.ApprovalID)
			}, patience, 4*poll, "Temporal UI signs in the same way")
			require.NotContains(t, s.Output(), apiKey)
		})
	}
}
