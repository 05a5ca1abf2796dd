package builtin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/httpcall"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
	"github.com/holdpoint/holdpoint/policy"
)

type httpArguments struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    jsontext.Value    `json:"body"`
}

type httpReply struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    jsontext.Value    `json:"body,omitzero"`
	Text    string            `json:"text,omitzero"`
	Base64  []byte            `json:"base64,omitempty"`
}

// httpTool has the behaviour of the worst method that its arguments can name.
func httpTool(client *httpcall.Client) tool {
	properties := `"method":{"enum":["` + strings.Join(httpcall.Methods, `","`) + `"],"default":"GET"},"url":{"type":"string"},` +
		`"headers":{"type":"object","additionalProperties":{"type":"string"}},` +
		`"body":{"description":"A string is sent as it is, and any other value as JSON."}`
	description := "Makes one HTTP request, and returns its status, its headers, and JSON as body or anything else as text or base64. " +
		"A redirect is returned, not followed."

	return define("request", policy.BehaviourDelete, description, properties, `"url"`,
		func(ctx context.Context, _ source.Caller, in httpArguments) (source.Result, error) {
			req, err := in.request()
			if err != nil {
				return source.Result{}, err
			}
			reply, err := client.Send(ctx, req)
			if errors.Is(err, netguard.ErrPrivate) {
				return source.Result{}, httpcall.BadArguments("the address is private, and the source's allow_private does not list it")
			}
			if err != nil {
				return source.Result{}, err
			}
			return httpResult(reply), nil
		})
}

func (in httpArguments) request() (*httpcall.Request, error) {
	// A user name is refused because it makes https://trusted.example@other.example pass for the trusted host.
	if httpcall.CheckAddress(in.URL) != nil {
		return nil, httpcall.BadArguments("url must be an http:// or https:// address without a user name")
	}
	req := &httpcall.Request{Method: cmp.Or(in.Method, http.MethodGet), URL: in.URL, Header: http.Header{}}
	if !httpcall.Absent(in.Body) {
		if req.Body = []byte(httpcall.Text(in.Body)); in.Body.Kind() != '"' {
			req.Header.Set("Content-Type", "application/json")
		}
	}
	for name, value := range in.Headers {
		if err := req.SetHeader(name, value); err != nil {
			return nil, err
		}
	}
	return req, nil
}

func httpResult(reply *httpcall.Reply) source.Result {
	if reply.TooLarge {
		return reply.Result()
	}
	out := httpReply{Status: reply.Status, Headers: map[string]string{}}
	for name, values := range reply.Header {
		out.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	switch {
	case jsontext.Value(reply.Body).IsValid():
		out.Body = reply.Body
	case reply.IsText():
		out.Text = string(reply.Body)
	default:
		out.Base64 = reply.Body
	}
	return toolkit.Data(out, reply.Status >= http.StatusBadRequest)
}
