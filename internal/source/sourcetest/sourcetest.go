// Package sourcetest has what the tests of HTTP-backed sources share: an API on loopback that records, and a way to call a tool.
package sourcetest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source"
)

// Request is a request that the API received, with its whole body.
type Request struct {
	*http.Request
	Content string
}

// API is an HTTP server on loopback.
type API struct {
	URL string

	mu       sync.Mutex
	requests []Request
}

// NewAPI starts a server. Without a handler it answers 204.
func NewAPI(tb testing.TB, handler http.HandlerFunc) *API {
	api := &API{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(content))
		api.mu.Lock()
		api.requests = append(api.requests, Request{r.Clone(r.Context()), string(content)})
		api.mu.Unlock()
		if handler == nil {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		handler(w, r)
	}))
	tb.Cleanup(server.Close)
	api.URL = server.URL
	return api
}

// Requests returns what has arrived so far.
func (a *API) Requests() []Request {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.requests)
}

// Last returns the latest request.
func (a *API) Last(tb testing.TB) Request {
	tb.Helper()
	requests := a.Requests()
	require.NotEmpty(tb, requests)
	return requests[len(requests)-1]
}

// Tool returns one of a source's tools.
func Tool(tb testing.TB, src source.Source, name string) *source.Tool {
	tb.Helper()
	tools, err := src.Tools(tb.Context())
	require.NoError(tb, err)
	i := slices.IndexFunc(tools, func(t source.Tool) bool { return t.Name == name })
	require.GreaterOrEqual(tb, i, 0, "no tool %s", name)
	return &tools[i]
}

// Call calls a tool by name.
func Call(tb testing.TB, src source.Source, name, arguments string) (source.Result, error) {
	tb.Helper()
	return src.Call(tb.Context(), &source.Request{Tool: Tool(tb, src, name), Arguments: []byte(arguments)})
}

// MustCall is Call for a call that reaches the tool.
func MustCall(tb testing.TB, src source.Source, name, arguments string) source.Result {
	tb.Helper()
	result, err := Call(tb, src, name, arguments)
	require.NoError(tb, err)
	return result
}
