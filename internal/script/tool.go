package script

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
	"github.com/holdpoint/holdpoint/policy"
)

// Tool describes the engine as a tool of the given name, for CallAsTool.
func Tool(name string) source.Tool {
	return source.Tool{
		Name: name,
		Description: "Runs JavaScript: the body of an async function, whose return value is the result. " +
			"callTool(name, arguments) calls another tool by its listed name and returns {status, result, message, approval_id}, " +
			"where result is an MCP tool result. A status of pending means that a person must approve that call: " +
			"do not make it again. There are no files, network, timers or imports. Integers past 2^53 are BigInt.",
		InputSchema: jsontext.Value(`{"type":"object","properties":{` +
			`"script":{"type":"string","description":"The function's body."},` +
			`"args":{"type":"object","description":"What the script sees as args."}},` +
			`"required":["script"],"additionalProperties":false}`),
		Behaviour:   policy.BehaviourWrite,
		Annotations: toolkit.Annotations(policy.BehaviourWrite),
	}
}

// CallAsTool runs the script in a call of Tool, and returns the whole outcome as the result. Its error is source.ErrNotSent.
func CallAsTool(ctx context.Context, arguments jsontext.Value, door source.Door) (source.Result, error) {
	var in struct {
		Script string         `json:"script"`
		Args   jsontext.Value `json:"args"`
	}
	if json.Unmarshal(arguments, &in) != nil || in.Script == "" {
		return toolkit.Failure("The argument script must be a string of JavaScript."), nil
	}
	outcome, err := Run(ctx, Job{Source: in.Script, Arguments: in.Args, Door: door})
	if err != nil {
		return source.Result{}, fmt.Errorf("%w: %w", source.ErrNotSent, err)
	}
	return toolkit.Data(outcome, outcome.Error != nil), nil
}
