package driver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// transport keeps a connection for each of a benchmark's clients.
var transport = &http.Transport{MaxIdleConnsPerHost: 4096, DisableCompression: true}

// Client sends JSON to one address with one credential. It follows no redirect.
type Client struct {
	URL    string
	Header http.Header
}

// NewClient returns a client that presents token, if there is one.
func NewClient(url, token string) Client {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return Client{URL: url, Header: header}
}

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Send makes one request.
func (c Client) Send(ctx context.Context, method, path string, body []byte) (Reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return Reply{}, err
	}
	request.Header = c.Header
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	reply := Reply{Status: response.StatusCode, Header: response.Header}
	reply.Body, err = io.ReadAll(response.Body)
	return reply, err
}

// Fetch makes one request that must be answered with status, and decodes the answer.
func Fetch[T any](ctx context.Context, c Client, method, path, body string, status int) (T, error) {
	var value T
	reply, err := c.Send(ctx, method, path, []byte(body))
	if err != nil {
		return value, err
	}
	if reply.Status != status {
		return value, fmt.Errorf("%s %s: got %d, want %d: %.500s", method, path, reply.Status, status, reply.Body)
	}
	return value, json.Unmarshal(reply.Body, &value)
}

// Call is a call as the public API reports it.
type Call struct {
	ID          string         `json:"id"`
	Status      string         `json:"status"`
	Reason      string         `json:"reason,omitempty"`
	ApprovalID  string         `json:"approval_id,omitempty"`
	ApprovalURL string         `json:"approval_url,omitempty"`
	ExpiresAt   string         `json:"expires_at,omitempty"`
	Note        string         `json:"note,omitempty"`
	Result      jsontext.Value `json:"result,omitzero"`
}

// Hold makes a call on the server "main" that must be held.
func (c Client) Hold(ctx context.Context, tool, arguments string) (Call, error) {
	return Fetch[Call](ctx, c, http.MethodPost, "/v1/calls", CallBody(tool, arguments), http.StatusAccepted)
}

// CallBody is the REST door's request for a tool of the server "main".
func CallBody(tool, arguments string) string {
	return `{"server":"main","tool":"` + tool + `","arguments":` + arguments + `}`
}

// Approve approves a gate.
func (c Client) Approve(ctx context.Context, approvalID string) error {
	_, err := Fetch[jsontext.Value](ctx, c, http.MethodPost, "/v1/gates/"+approvalID+"/decision", `{"decision":"approve"}`, http.StatusOK)
	return err
}

// Outcome waits until a call has ended, or ctx has.
func (c Client) Outcome(ctx context.Context, id string) (Call, error) {
	for {
		call, err := Fetch[Call](ctx, c, http.MethodGet, "/v1/calls/"+id+"?wait=30s", "", http.StatusOK)
		if err != nil || (call.Status != "pending" && call.Status != "running") {
			return call, err
		}
	}
}
