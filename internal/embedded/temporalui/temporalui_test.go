package temporalui

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/holdpoint/holdpoint/internal/browsertest"
)

func newUI(t *testing.T, address string) *UI {
	t.Helper()
	ui, err := New(Options{Address: address, Namespace: "holdpoint"})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ui.Close()) })
	return ui
}

func TestThePageStartsUnderItsPathAndPolicy(t *testing.T) {
	t.Parallel()
	address := os.Getenv("HOLDPOINT_TEST_TEMPORAL_ADDRESS")
	require.NotEmpty(t, address, "run the tests with `make test`")
	site := httptest.NewServer(newUI(t, address))
	t.Cleanup(site.Close)

	browser := browsertest.New(t)
	page, err := chromedp.Run(browser, chromedp.NavigateResponse(site.URL+Path+"/"))
	require.NoError(t, err)
	require.Contains(t, page.Headers["Content-Security-Policy"], "script-src 'strict-dynamic' 'sha256-")
	require.NoError(t, chromedp.Do(browser, chromedp.WaitReady(`a[href^="/temporal/namespaces/holdpoint/"]`)))
}

// headerSpy stands in for Temporal and keeps the headers of a request.
type headerSpy struct {
	workflowservice.UnimplementedWorkflowServiceServer
	seen chan metadata.MD
}

func (s headerSpy) GetSystemInfo(ctx context.Context, _ *workflowservice.GetSystemInfoRequest) (*workflowservice.GetSystemInfoResponse, error) {
	headers, _ := metadata.FromIncomingContext(ctx)
	s.seen <- headers
	return &workflowservice.GetSystemInfoResponse{}, nil
}

func TestCredentialsAreNotForwarded(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	spy := headerSpy{seen: make(chan metadata.MD, 1)}
	server := grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(server, spy)
	go server.Serve(listener)
	t.Cleanup(server.Stop)

	request := httptest.NewRequest(http.MethodGet, Path+"/api/v1/system-info", nil)
	request.Header.Set("Authorization", "Bearer secret")
	request.Header.Set("Cookie", "session=secret")
	reply := httptest.NewRecorder()
	newUI(t, listener.Addr().String()).ServeHTTP(reply, request)
	require.Equal(t, http.StatusOK, reply.Code, reply.Body.String())
	for name, values := range <-spy.seen {
		require.NotContains(t, values[0], "secret", name)
	}
}

func TestAnotherSiteCannotAct(t *testing.T) {
	t.Parallel()
	request := httptest.NewRequest(http.MethodPost, Path+"/api/v1/namespaces/holdpoint/workflows/none/terminate", nil)
	request.Header.Set("Sec-Fetch-Site", "cross-site")
	reply := httptest.NewRecorder()
	newUI(t, os.Getenv("HOLDPOINT_TEST_TEMPORAL_ADDRESS")).ServeHTTP(reply, request)
	require.Equal(t, http.StatusForbidden, reply.Code)
}
