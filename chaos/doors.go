package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/chaos/check"
	"github.com/holdpoint/holdpoint/e2e/driver"
)

const (
	requestPatience = 40 * time.Second
	waitSeconds     = 20
)

var (
	// errNoAnswer is a request that may or may not have been acted on.
	errNoAnswer = errors.New("no answer")
	// errTurnedAway is a request that was refused for now, and started nothing.
	errTurnedAway = errors.New("turned away")
	errTooLate    = errors.New("the call no longer waits")
)

// call is a call as either door reports it.
type call struct {
	check.Report
	ApprovalID string     `json:"approval_id"`
	ExpiresAt  time.Time  `json:"expires_at"`
	Result     toolResult `json:"result"`
}

type toolResult struct {
	Content []struct {
		Text string `json:"text"`
	} `json:"content"`
	Structured struct {
		Receipt string `json:"receipt"`
	} `json:"structuredContent"`
	Meta struct {
		Call *call `json:"holdpoint/call"`
	} `json:"_meta"`
}

// client returns a client of any replica, as a load balancer that checks no health would.
func (s *site) client(credential string) driver.Client {
	return driver.NewClient(s.doors[rand.IntN(len(s.doors))], credential) //nolint:gosec // Any will do.
}

// exchange makes one request. An error that is none of the three above is a reply that Holdpoint must never give.
func exchange(ctx context.Context, c driver.Client, method, path, body string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	reply, err := c.Send(ctx, method, path, []byte(body))
	switch isProblem := reply.Header.Get("Content-Type") == "application/problem+json"; {
	case err != nil:
		return fmt.Errorf("%w: %w", errNoAnswer, err)
	case strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream"):
		// A slow answer over MCP is the last event of a stream.
		events := bytes.Split(reply.Body, []byte("\ndata:"))
		if len(events) == 1 {
			return fmt.Errorf("%w: the stream ended early", errNoAnswer)
		}
		return json.Unmarshal(events[len(events)-1], into)
	case !isProblem:
		return json.Unmarshal(reply.Body, into)
	case reply.Status >= http.StatusInternalServerError:
		return fmt.Errorf("%w: %s", errNoAnswer, reply.Body)
	case reply.Status == http.StatusConflict:
		return errTooLate
	}
	return fmt.Errorf("%s %s: %s", method, path, reply.Body)
}

func overREST(ctx context.Context, c driver.Client, method, path, body string) (*call, error) {
	var reported call
	err := exchange(ctx, c, method, path, body, &reported)
	reported.Receipt = reported.Result.Structured.Receipt
	return &reported, err
}

func overMCP(ctx context.Context, c driver.Client, tool, arguments string) (*call, error) {
	const invalidParams = -32602
	var reply struct {
		Result toolResult `json:"result"`
		Error  *struct {
			Code    int    `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
	}
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
	if err := exchange(ctx, c, http.MethodPost, "/mcp/main", body, &reply); err != nil {
		return nil, err
	}
	reported := reply.Result.Meta.Call
	switch {
	case reply.Error != nil && reply.Error.Code == invalidParams:
		return nil, errors.New(tool + ": " + reply.Error.Message)
	case reply.Error != nil:
		return nil, fmt.Errorf("%w: %s", errNoAnswer, reply.Error.Message)
	case reported != nil:
	// What follows has no call beside it: an allowed call's own result, or the door's failure in words.
	case reply.Result.Structured.Receipt != "":
		reported = &call{Report: check.Report{Status: "succeeded"}}
	case len(reply.Result.Content) > 0 && strings.HasPrefix(reply.Result.Content[0].Text, declined):
		reported = &call{Report: check.Report{Status: "failed"}}
	default:
		return nil, fmt.Errorf("%w: %v", errNoAnswer, reply.Result.Content)
	}
	reported.Receipt = reply.Result.Structured.Receipt
	return reported, nil
}

// ask sends a plan's request once.
func (s *site) ask(ctx context.Context, p *plan, arguments string) (reported *call, err error) {
	c, tool := s.client(s.keys[p.key]), "bank__"+p.tool
	if p.keyed {
		c.Header.Set("Idempotency-Key", p.ticket)
	}
	if p.overMCP {
		c.Header.Set("Holdpoint-Thread-Id", p.ticket)
		reported, err = overMCP(ctx, c, tool, arguments)
	} else {
		reported, err = overREST(ctx, c, http.MethodPost, "/v1/calls",
			fmt.Sprintf(`{"server":"main","tool":%q,"thread_id":%q,"arguments":%s}`, tool, p.ticket, arguments))
	}
	if err == nil && reported.Reason == "audit_unavailable" {
		err = errTurnedAway
	}
	return reported, err
}

// read waits a while for a stored call to end.
func (s *site) read(ctx context.Context, p *plan, id string) (*call, error) {
	c := s.client(s.keys[p.key])
	if !p.overMCP {
		return overREST(ctx, c, http.MethodGet, fmt.Sprintf("/v1/calls/%s?wait=%ds", id, waitSeconds), "")
	}
	return overMCP(ctx, c, "approval_status", fmt.Sprintf(`{"approval_id":%q,"wait_seconds":%d}`, id, waitSeconds))
}

// act sends one answer to a held call, once.
func (s *site) act(ctx context.Context, p *plan, held *call, act check.Act) error {
	credential, path, body := s.token, "/v1/gates/"+held.ApprovalID+"/decision", `{"decision":"approve","revision":1}` //nolint:gosec // A route, not a credential.
	switch {
	case act == check.Withdraw:
		credential, path, body = s.keys[p.key], "/v1/calls/"+held.ID+"/cancel", ""
	case act == check.Reject:
		body = `{"decision":"deny","revision":1}`
	case p.edited:
		body = `{"decision":"approve","revision":1,"arguments":{"amount":` + editedAmount + `}}`
	}
	return exchange(ctx, s.client(credential), http.MethodPost, path, body, &struct{}{})
}
