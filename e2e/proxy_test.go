package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
)

// visit sends a request as a page of the portal at public would.
func visit(t *testing.T, browser *http.Client, public, method, path, body string) *http.Response {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, method, public+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Origin": {public}}
	response, err := browser.Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// signInAndApprove follows a call's link at an https address, and watches the inbox's stream see it go.
func signInAndApprove(t *testing.T, browser *http.Client, public string, pending driver.Call) {
	t.Helper()
	card := "/approvals/" + pending.ApprovalID
	require.Equal(t, public+card, pending.ApprovalURL)
	browser.Jar, _ = cookiejar.New(nil)
	signIn := visit(t, browser, public, http.MethodGet, card, "").Request.URL
	require.True(t, strings.HasPrefix(signIn.String(), public+"/sign-in"), signIn)

	cookies := visit(t, browser, public, http.MethodPost, "/v1/sessions", fmt.Sprintf(`{"email":%q,"password":%q}`, approver, password)).Cookies()
	require.Len(t, cookies, 1)
	require.True(t, cookies[0].Secure && cookies[0].HttpOnly && strings.HasPrefix(cookies[0].Name, "__Host-"), cookies[0].Name)
	page, err := io.ReadAll(visit(t, browser, public, http.MethodGet, card, "").Body)
	require.NoError(t, err)
	require.Contains(t, string(page), privateText)

	stream := visit(t, browser, public, http.MethodGet, "/approvals/events", "").Body
	defer stream.Close()
	events := bufio.NewScanner(stream)
	awaitEvent := func(text string) {
		for events.Scan() && !strings.Contains(events.Text(), text) { //nolint:revive // The condition is the work.
		}
		require.Contains(t, events.Text(), text)
	}
	awaitEvent(card)
	decision := visit(t, browser, public, http.MethodPost, "/v1/gates/"+pending.ApprovalID+"/decision", `{"decision":"approve"}`)
	require.Equal(t, http.StatusOK, decision.StatusCode)
	awaitEvent("data: []")
}

type withKey struct {
	http.RoundTripper
	authorization string
}

func (w withKey) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", w.authorization)
	return w.RoundTripper.RoundTrip(r)
}

func TestBehindAProxyThatEndsTLSAndRewritesHost(t *testing.T) {
	t.Parallel()
	var backend atomic.Pointer[url.URL]
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(backend.Load())
		r.SetXForwarded()
	}})
	t.Cleanup(proxy.Close)
	s := newSite(t, append(outsideFlags(t, storetest.URL(t)), "--public-url", proxy.URL, "--trusted-proxies", "127.0.0.1/32")...)
	s.serve()
	inside, err := url.Parse(s.URL)
	require.NoError(t, err)
	backend.Store(inside)
	bank, agent := s.newBank()

	challenge := visit(t, proxy.Client(), proxy.URL, http.MethodPost, "/mcp/main", `{}`)
	require.Contains(t, challenge.Header.Get("WWW-Authenticate"), proxy.URL+"/.well-known/")

	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{
		Endpoint: proxy.URL + "/mcp/main", HTTPClient: &http.Client{Transport: withKey{proxy.Client().Transport, agent.Header.Get("Authorization")}},
	}, nil)
	require.NoError(t, err)
	defer session.Close()
	held, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "bank__pay", Arguments: map[string]string{"memo": privateText}})
	require.NoError(t, err)
	told := held.StructuredContent.(map[string]any)
	pending := driver.Call{ApprovalID: told["approval_id"].(string), ApprovalURL: told["approval_url"].(string)}

	signInAndApprove(t, proxy.Client(), proxy.URL, pending)
	require.Eventually(t, func() bool {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
			Name: "approval_status", Arguments: map[string]any{"approval_id": pending.ApprovalID, "wait_seconds": 10},
		})
		return err == nil && strings.Contains(fmt.Sprint(result.StructuredContent), privateText)
	}, patience, poll)
	require.Len(t, bank.Calls(), 1)
}
