package servicetest

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/journal"
)

var noRedirects = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Client sends requests with one credential, and follows no redirect.
type Client struct {
	URL string

	// ID and Secret are those of the key, token or session.
	ID, Secret string
	Header     http.Header
	tb         testing.TB
}

// Response is a whole reply.
type Response struct {
	Status int
	Header http.Header
	Body   string
	tb     testing.TB
}

// With returns the client with one more header.
func (c *Client) With(header, value string) *Client {
	other := *c
	if other.Header = c.Header.Clone(); other.Header == nil {
		other.Header = http.Header{}
	}
	other.Header.Set(header, value)
	return &other
}

// On returns the client with the same credential, talking to another replica or reporting to another test.
func (c *Client) On(h *Holdpoint) *Client {
	other := *c
	other.URL, other.tb = h.URL, h.tb
	return &other
}

// Do sends a request. A body is JSON unless the client has another Content-Type.
func (c *Client) Do(method, path, body string) *Response {
	c.tb.Helper()
	req, err := http.NewRequestWithContext(c.tb.Context(), method, c.URL+path, strings.NewReader(body))
	require.NoError(c.tb, err)
	req.Header.Set("Content-Type", "application/json")
	for name, values := range c.Header {
		req.Header[name] = values
	}
	resp, err := noRedirects.Do(req)
	require.NoError(c.tb, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(c.tb, err)
	return &Response{Status: resp.StatusCode, Header: resp.Header, Body: string(text), tb: c.tb}
}

// Get sends a GET.
func (c *Client) Get(path string) *Response {
	c.tb.Helper()
	return c.Do(http.MethodGet, path, "")
}

// Post sends a POST.
func (c *Client) Post(path, body string) *Response {
	c.tb.Helper()
	return c.Do(http.MethodPost, path, body)
}

// Call calls a tool over REST and returns the call, whatever its status.
func (c *Client) Call(server, tool, arguments string) *gate.Call {
	c.tb.Helper()
	return c.CallIn("", server, tool, arguments)
}

// CallIn is Call in a thread.
func (c *Client) CallIn(thread, server, tool, arguments string) *gate.Call {
	c.tb.Helper()
	body, err := json.Marshal(rest.CallRequest{Server: server, Tool: tool, Arguments: jsontext.Value(arguments), ThreadID: thread},
		jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	require.NoError(c.tb, err)
	return c.Post("/v1/calls", string(body)).Call()
}

// Await returns a stored call once it has ended.
func (c *Client) Await(callID string) *gate.Call {
	c.tb.Helper()
	call := c.Get("/v1/calls/" + callID + "?wait=90s").Call()
	require.True(c.tb, call.Status.Final(), "the call is still %s", call.Status)
	return call
}

// Decide posts a decision, given as JSON.
func (c *Client) Decide(gateID, decision string) *Response {
	c.tb.Helper()
	return c.Post("/v1/gates/"+gateID+"/decision", decision)
}

// Approve approves a gate once, which must succeed.
func (c *Client) Approve(gateID string) *gate.View {
	c.tb.Helper()
	return Decode[*gate.View](c.Decide(gateID, `{"decision":"approve"}`).Want(http.StatusOK))
}

// Gate reads a gate.
func (c *Client) Gate(gateID string) *gate.View {
	c.tb.Helper()
	return Decode[*gate.View](c.Get("/v1/gates/" + gateID).Want(http.StatusOK))
}

// Pending lists the gates that are waiting.
func (c *Client) Pending() []*gate.View {
	c.tb.Helper()
	return Decode[rest.List[*gate.View]](c.Get("/v1/gates/pending?limit=500").Want(http.StatusOK)).Items
}

// Journal lists the events that match a query such as kind=decision, newest first.
func (c *Client) Journal(query string) []journal.Entry {
	c.tb.Helper()
	return Decode[rest.List[journal.Entry]](c.Get("/v1/journal?limit=500&" + query).Want(http.StatusOK)).Items
}

// Want fails the test unless the response has the status.
func (r *Response) Want(status int) *Response {
	r.tb.Helper()
	require.Equal(r.tb, status, r.Status, r.Body)
	return r
}

// Call reads the body as a call.
func (r *Response) Call() *gate.Call {
	r.tb.Helper()
	require.NotEqual(r.tb, problem.MediaType, r.Header.Get("Content-Type"), r.Body)
	return Decode[*gate.Call](r)
}

// Code returns the code of the problem in the body.
func (r *Response) Code() string {
	r.tb.Helper()
	return Decode[problem.Problem](r).Code
}

// Decode reads a response's body.
func Decode[T any](r *Response) T {
	r.tb.Helper()
	var value T
	require.NoError(r.tb, json.Unmarshal([]byte(r.Body), &value), r.Body)
	return value
}
