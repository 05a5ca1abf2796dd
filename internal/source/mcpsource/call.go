package mcpsource

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
)

// call is a tool call, which takes more than one request when a sessionless server asks for input.
type call struct {
	source  *Source
	session *session
	req     source.Request
	rounds  int
}

// Call sends one call.
func (s *Source) Call(ctx context.Context, req *source.Request) (source.Result, error) {
	return withSession(ctx, s, req.Credential, func(on *session) (source.Result, error) {
		c := &call{source: s, session: on, req: *req}
		return c.follow(ctx, c.request(""))
	})
}

// request builds the next round. Extra holds further members of its params, each after a comma.
func (c *call) request(extra string) *exchange {
	x := c.session.newExchange("tools/call", &c.req)
	x.name = c.req.Tool.Name

	var meta string
	if c.req.Notify != nil {
		meta = `"progressToken":` + string(x.request.ID)
	}
	if c.session.sessionless() {
		if meta != "" {
			meta += `,"io.modelcontextprotocol/logLevel":"debug",`
		}
		meta += sessionlessMeta
	}

	params := make([]byte, 0, 48+len(x.name)+len(c.req.Arguments)+len(meta)+len(extra))
	params = mcpwire.AppendString(append(params, `{"name":`...), x.name)
	if len(c.req.Arguments) > 0 {
		params = append(append(params, `,"arguments":`...), c.req.Arguments...)
	}
	if meta != "" {
		params = append(append(append(params, `,"_meta":{`...), meta...), '}')
	}
	x.request.Params = append(append(params, extra...), '}')
	return x
}

// resultHead is what Holdpoint itself reads of a tool's result.
type resultHead struct {
	IsError       bool                       `json:"isError"`
	ResultType    string                     `json:"resultType"`
	InputRequests map[string]mcpwire.Message `json:"inputRequests"`
	RequestState  jsontext.Value             `json:"requestState"`
}

// follow waits for the exchange's result or its next form.
func (c *call) follow(ctx context.Context, x *exchange) (source.Result, error) {
	for {
		m, err := x.await(ctx)
		switch {
		case errors.Is(err, mcpwire.ErrTooLarge):
			const text = "The tool ran, but its reply is larger than 16 MiB and was dropped. Do not repeat a call that changes something."
			return source.Result{JSON: mcpwire.TextResult(text, false), LeftOut: true}, nil
		case err != nil && c.rounds > 0:
			return source.Result{}, mayHaveRun(err)
		case err != nil:
			return source.Result{}, err
		case m.IsResponse():
			return c.read(ctx, m)
		}
		if f, ok := parseForm(m); ok {
			return source.Result{}, c.askMidCall(x, m.ID, f)
		}
		c.session.refuse(m, mcpwire.CodeInvalidParams, "Holdpoint passes on forms only")
	}
}

func (c *call) read(ctx context.Context, m *mcpwire.Message) (source.Result, error) {
	if m.Error != nil {
		return failure(fmt.Sprintf("MCP error %d: %s", m.Error.Code, m.Error.Message)), nil
	}

	// JavaScript servers cut strings in the middle of a character. Rules that reshape the result need valid JSON.
	var head resultHead
	if m.Result.Kind() != '{' || (json.Unmarshal(m.Result, &head) != nil &&
		(m.Result.Format(jsontext.AllowInvalidUTF8(true)) != nil || json.Unmarshal(m.Result, &head) != nil)) {
		return source.Result{}, errUnreadable
	}
	switch head.ResultType {
	case "", "complete":
		return source.Result{JSON: m.Result, IsError: head.IsError}, nil
	case "input_required":
		return c.askBetweenRounds(ctx, &head)
	}
	return source.Result{}, errUnreadable
}

func failure(text string) source.Result {
	return source.Result{JSON: mcpwire.TextResult(text, true), IsError: true}
}
