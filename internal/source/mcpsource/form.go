package mcpsource

import (
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
)

// maxRounds stops a server that never has enough input.
const maxRounds = 10

// form is the params of elicitation/create.
type form struct {
	Mode    string         `json:"mode"`
	Message string         `json:"message"`
	Schema  jsontext.Value `json:"requestedSchema"`
}

func parseForm(m *mcpwire.Message) (f form, ok bool) {
	ok = m.Method == "elicitation/create" && json.Unmarshal(m.Params, &f) == nil
	return f, ok && (f.Mode == "" || f.Mode == "form") && f.Schema.Kind() == '{'
}

// ask parks the call on a form. Then goes on with the answer in the form that MCP gives it.
func (c *call) ask(f form, then func(ctx context.Context, answer jsontext.Value) (source.Result, error)) error {
	c.rounds++
	c.req.Notify = nil // whoever was listening has been told that the call is pending
	return &source.InputNeeded{
		Message: f.Message,
		Schema:  f.Schema,
		Resume: func(ctx context.Context, values jsontext.Value) (source.Result, error) {
			if err := c.source.enter(); err != nil {
				return source.Result{}, err
			}
			defer c.source.busy.Done()

			if values == nil {
				return then(ctx, jsontext.Value(`{"action":"decline"}`))
			}
			return then(ctx, jsontext.Value(`{"action":"accept","content":`+string(values)+`}`))
		},
	}
}

// askMidCall serves a server that asks while the call's request is still open.
func (c *call) askMidCall(x *exchange, questionID jsontext.Value, f form) error {
	return c.ask(f, func(ctx context.Context, answer jsontext.Value) (source.Result, error) {
		sending, cancel := context.WithTimeout(ctx, asideTimeout)
		defer cancel()
		if err := c.session.transport.send(sending, &mcpwire.Message{ID: questionID, Result: answer}); err != nil {
			x.cancel(mayHaveRun(err))
		}
		return c.follow(ctx, x)
	})
}

// askBetweenRounds serves a server that ends the request with its questions, and wants it again with the answers.
func (c *call) askBetweenRounds(ctx context.Context, head *resultHead) (source.Result, error) {
	forms := map[string]form{}
	for name, request := range head.InputRequests {
		f, ok := parseForm(&request)
		if !ok {
			return failure("The tool asked for sampling, roots or a visit to a link. Holdpoint passes on forms only."), nil
		}
		forms[name] = f
	}
	if len(forms) == 0 && head.RequestState == nil {
		return failure("The server is busy and did not finish the call."), nil
	}
	if c.rounds >= maxRounds {
		return failure("The tool kept asking for more input, so Holdpoint stopped."), nil
	}

	answers := mcpwire.Object{}
	var step func(ctx context.Context, names []string) (source.Result, error)
	step = func(ctx context.Context, names []string) (source.Result, error) {
		if len(names) > 0 {
			return source.Result{}, c.ask(forms[names[0]], func(ctx context.Context, answer jsontext.Value) (source.Result, error) {
				answers[names[0]] = answer
				return step(ctx, names[1:])
			})
		}
		var extra string
		if len(answers) > 0 {
			extra = `,"inputResponses":` + string(mcpwire.JSON(answers))
		} else {
			c.rounds++
		}
		if head.RequestState != nil {
			extra += `,"requestState":` + string(head.RequestState)
		}
		return c.follow(ctx, c.request(extra))
	}
	return step(ctx, slices.Sorted(maps.Keys(forms)))
}
