package mcpsource

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
)

var errNotOffered = &source.RPCError{Code: mcpwire.CodeMethodNotFound, Message: "The source does not offer this."}

// Ask sends a request about resources, prompts or completion. It sends no other, so no tool can be run through it.
func (s *Source) Ask(ctx context.Context, method string, params jsontext.Value, credential string) (jsontext.Value, error) {
	members := mcpwire.Object{}
	if present(params) && json.Unmarshal(params, &members) != nil {
		return nil, &source.RPCError{Code: mcpwire.CodeInvalidParams, Message: "The params are not a JSON object."}
	}
	delete(members, "_meta") // it describes the agent's connection, not ours
	if method == "resources/subscribe" {
		return jsontext.Value("{}"), s.watch(ctx, mcpwire.NameOf("resources/read", params), credential)
	}

	return withSession(ctx, s, credential, func(on *session) (jsontext.Value, error) {
		if !on.offersMethod(method) {
			return nil, errNotOffered
		}
		result, err := on.ask(ctx, method, mcpwire.JSON(members))
		if err != nil {
			return nil, err
		}
		var head resultHead
		if json.Unmarshal(result, &head, mcpwire.Lenient) != nil || (head.ResultType != "" && head.ResultType != "complete") {
			return nil, &source.RPCError{Code: mcpwire.CodeInternal, Message: "The source asked for input, which Holdpoint passes on for tool calls only."}
		}
		return result, nil
	})
}

func (c *session) offersMethod(method string) bool {
	switch method {
	case "resources/list", "resources/templates/list", "resources/read":
		return c.offers.Resources != nil
	case "prompts/list", "prompts/get":
		return c.offers.Prompts != nil
	case "completion/complete":
		return c.offers.Completions != nil
	}
	return false
}
