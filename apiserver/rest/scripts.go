package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/script"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/policy"
)

// ScriptRequest is the body of POST /v1/scripts.
type ScriptRequest struct {
	Server        string         `json:"server"`
	Script        string         `json:"script" doc:"The body of an async JavaScript function that sees args and callTool(name, arguments)."`
	Args          jsontext.Value `json:"args,omitempty"`
	ThreadID      string         `json:"thread_id,omitempty" maxLength:"255"`
	Justification string         `json:"justification,omitempty" maxLength:"4000"`
}

// RegisterScripts adds the script door.
func RegisterScripts(api *auth.API, door *gate.Service) {
	op := operation("runScript", http.MethodPost, "/v1/scripts", "calls", "Run JavaScript that calls tools")
	op.MaxBodyBytes = gate.MaxBody
	auth.Register(api, auth.Key, op, func(ctx context.Context, in *struct {
		IdempotencyKey string `header:"Idempotency-Key" maxLength:"200" doc:"Names the script's calls in order, so that a repeat sends none of them again."`
		Body           ScriptRequest
	}) (*Reply[*script.Outcome], error) {
		caller := auth.CallerOf(ctx)
		if caller.Server(in.Body.Server) == nil {
			return nil, fault.New(fault.NotFound, "server_not_found", "This key reaches no server %.100q.", in.Body.Server)
		}
		return reply(script.Run(ctx, script.Job{
			Source: in.Body.Script, Arguments: in.Body.Args,
			Door: &scriptDoor{gate: door, caller: caller, script: &in.Body, key: in.IdempotencyKey},
		}))
	})
}

// scriptDoor admits one script's calls, which come one at a time.
type scriptDoor struct {
	gate   *gate.Service
	caller *snapshot.Caller
	script *ScriptRequest

	key      string
	calls    int
	diverged bool
}

func (d *scriptDoor) CallTool(ctx context.Context, tool string, arguments jsontext.Value) (jsontext.Value, error) {
	// After one call that differs from the first run's, positions no longer say which calls have been made.
	if d.diverged {
		return nil, gate.ErrKeyReused
	}
	req := &gate.Request{
		Server: d.script.Server, Tool: tool, Arguments: arguments,
		ThreadID: d.script.ThreadID, Justification: d.script.Justification, Door: policy.DoorScript,
	}
	if d.calls++; d.key != "" {
		req.IdempotencyKey = fmt.Sprintf("script %d %s", d.calls, d.key)
	}
	call, err := d.gate.Call(ctx, d.caller, req)
	if err != nil {
		d.diverged = errors.Is(err, gate.ErrKeyReused)
		return nil, err
	}
	return call.JSON()
}
