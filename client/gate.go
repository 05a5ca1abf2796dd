package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
)

// Gate wraps a function in a tool of a local source. The wrapper posts req with its input as the arguments, waits
// as Run does, and then runs the function once, on the arguments as rules and approvers left them.
// In every other case the function is not run; where Holdpoint or a person said no, the error is a *Refusal.
func Gate[In, Out any](c *Client, req Request, held func(*Call), run func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, err error) {
		req := req
		req.Arguments = in
		call, err := c.Run(ctx, req, held)
		switch {
		case err != nil:
			return out, err
		case call.Released == nil:
			return out, &Refusal{call}
		case ctx.Err() != nil:
			return out, context.Cause(ctx)
		}
		var final In
		decoder := json.NewDecoder(bytes.NewReader(call.Released))
		decoder.UseNumber()
		// A field that a rule set, such as dry_run, must not be dropped without a word.
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&final); err != nil {
			return out, fmt.Errorf("holdpoint: the arguments of call %s do not fit the function: %w", call.ID, err)
		}
		return run(ctx, final)
	}
}
