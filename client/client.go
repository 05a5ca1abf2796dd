// Package client calls tools through Holdpoint with an agent's key, waits for approvals, and puts
// a Go function behind a gate. It needs only the standard library.
//
// It posts a call once and never again by itself, follows no redirect, and keeps the digits of numbers.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// longPoll is short enough for the idle timeouts of common proxies.
	longPoll = 25 * time.Second

	// answerWithin is how long a request that waits for nothing may take before Wait or Run gives up on it.
	answerWithin = 5 * time.Second

	pollEvery = 500 * time.Millisecond
)

// Client is one key's connection to a Holdpoint. It is safe for concurrent use.
type Client struct {
	url, key string

	// Transport replaces http.DefaultTransport. Set it before the first call.
	Transport http.RoundTripper
}

// New returns a client for the Holdpoint at an address such as https://holdpoint.example.com.
func New(address, key string) *Client {
	return &Client{url: strings.TrimRight(address, "/"), key: strings.TrimSpace(key)}
}

// Request is one request to run a tool.
type Request struct {
	Server string `json:"server"`

	// Tool is the name that the server lists, such as billing__createRefund.
	Tool string `json:"tool"`

	// Arguments is anything that encoding/json writes as an object, such as a struct or a json.RawMessage.
	Arguments     any    `json:"arguments,omitempty"`
	ThreadID      string `json:"thread_id,omitempty"`
	Justification string `json:"justification,omitempty"`

	// IdempotencyKey names the call, so that sending it again starts nothing.
	IdempotencyKey string `json:"-"`
}

// Call posts a call and returns it as it stands, whether it ran, waits or was denied.
// After an error other than a *Problem the call may have been taken: send it again only with an IdempotencyKey.
func (c *Client) Call(ctx context.Context, req Request) (*Call, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(req); err != nil {
		return nil, fmt.Errorf("holdpoint: write the arguments: %w", err)
	}
	return c.do(ctx, http.MethodPost, "/v1/calls", &body, req.IdempotencyKey)
}

// Get reads a stored call, by its id or its approval id. Reading an approved local call collects its arguments.
func (c *Client) Get(ctx context.Context, id string) (*Call, error) {
	return c.do(ctx, http.MethodGet, callPath(id), nil, "")
}

// Cancel withdraws a call that is still pending.
func (c *Client) Cancel(ctx context.Context, id string) (*Call, error) {
	return c.do(ctx, http.MethodPost, callPath(id)+"/cancel", nil, "")
}

// Wait returns a stored call once it has ended. It outlasts restarts and outages of Holdpoint, until ctx ends.
func (c *Client) Wait(ctx context.Context, id string) (*Call, error) {
	for {
		next := time.After(pollEvery)
		poll, cancel := context.WithTimeout(ctx, longPoll+answerWithin)
		call, err := c.do(poll, http.MethodGet, callPath(id)+"?wait="+longPoll.String(), nil, "")
		cancel()
		if err == nil && call.Status.Final() {
			return call, nil
		}
		if problem, ok := errors.AsType[*Problem](err); ok && !problem.Temporary() {
			return nil, err
		}
		select {
		case <-next:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Run posts a call and returns it once it has ended. If ctx ends while the call waits for a person, Run
// withdraws it. held, which may be nil, is told of a call that waits, so that it can pass on the ApprovalURL.
func (c *Client) Run(ctx context.Context, req Request, held func(*Call)) (*Call, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// Only the answer to the post names the call, so it is awaited a little longer than ctx lasts.
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(answerWithin, cancel) })()

	call, err := c.Call(lingering, req)
	if err != nil || call.Status.Final() {
		return call, err
	}
	if held != nil && call.Status == Pending {
		held(call)
	}
	ended, err := c.Wait(ctx, call.ID)
	if err != nil && ctx.Err() != nil {
		if _, withdrawErr := c.Cancel(lingering, call.ID); withdrawErr != nil {
			return nil, fmt.Errorf("%w; call %s could not be withdrawn: %w", err, call.ID, withdrawErr)
		}
	}
	return ended, err
}

func callPath(id string) string { return "/v1/calls/" + url.PathEscape(id) }

func (c *Client) do(ctx context.Context, method, path string, body io.Reader, idempotencyKey string) (*Call, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, fmt.Errorf("holdpoint: %w", err)
	}
	req.Header.Set("Authorization", "Bearer "+c.key)
	req.Header.Set("Content-Type", "application/json")
	if idempotencyKey != "" {
		req.Header.Set("Idempotency-Key", idempotencyKey)
	}
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := (&http.Client{Transport: c.Transport, CheckRedirect: noRedirect}).Do(req)
	if err != nil {
		return nil, fmt.Errorf("holdpoint: %w", err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, fmt.Errorf("holdpoint: read the answer: %w", err)
	}

	// A denial is a call too, so the status code does not tell a call from a problem. A problem has no id.
	var call Call
	if json.Unmarshal(data, &call) == nil && call.ID != "" && call.Status != "" {
		return &call, nil
	}
	var problem Problem
	_ = json.Unmarshal(data, &problem) // a proxy's error page has only its status
	problem.Status, problem.Detail = resp.StatusCode, cmp.Or(problem.Detail, "The answer was not a call.")
	return nil, &problem
}
