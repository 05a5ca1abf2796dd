package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/script"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/policy"
)

// heartbeat is how often a request that waits tells its client so.
const heartbeat = 10 * time.Second

func (d *door) callTool(r *request) (jsontext.Value, error) {
	// Before the sessionless generation, a dropped connection is not a cancellation.
	ctx := r.http.Request.Context()
	if !r.sessionless() {
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer d.gate.AtCutOff(cancel)()
	level, done := d.sessions.begin(r.session, r.ID, cancel)
	defer done()

	req, asTask := r.gateRequest(), r.revision == mcpwire.LastWithSessions && r.Params.Task.Kind() == '{'
	ownTool := req.Tool == snapshot.ApprovalStatusTool || (req.Tool == snapshot.ScriptTool && r.server != nil && r.server.Doc.Scripts)
	switch {
	case ownTool && r.server == nil:
		return nil, errNoServer
	case ownTool && asTask:
		return nil, refusal(mcpwire.CodeMethodNotFound, "%s does not run as a task.", req.Tool)
	case ownTool && req.Tool == snapshot.ScriptTool:
		return d.runScript(ctx, r, req)
	case ownTool:
		return d.approvalStatus(ctx, r, req.Arguments)
	case asTask && req.IdempotencyKey == "":
		req.IdempotencyKey = "task-" + rand.Text() // its result is fetched later, so even an allowed call is stored
	}
	req.Notify = r.notifier(cmp.Or(r.Params.Meta.LogLevel, level))

	call, err := d.gate.Call(ctx, r.caller, req)
	switch {
	case err != nil:
		return nil, err
	case asTask, !call.Status.Final() && r.declaresTasks():
		return r.createdTask(call), nil
	case !call.Status.Final() && r.server != nil:
		call = d.await(ctx, r, call, time.Duration(r.server.Doc.Wait))
	}
	return toolResult(call), nil
}

func (r *request) gateRequest() *gate.Request {
	said, header := &r.Params.Meta, r.http.Request.Header
	req := &gate.Request{
		Server: r.http.Param("server"), Tool: r.Params.Name, Arguments: r.Params.Arguments.In(r.raw), Door: policy.DoorMCP,
		IdempotencyKey: cmp.Or(said.IdempotencyKey, header.Get("Idempotency-Key")),
		ThreadID:       cmp.Or(said.ThreadID, header.Get("Holdpoint-Thread-Id")),
		Justification:  cmp.Or(said.Justification, header.Get("Holdpoint-Justification")),
	}
	if req.Arguments == nil || req.Arguments.Kind() == 'n' {
		req.Arguments = jsontext.Value("{}")
	}
	return req
}

func (r *request) progressToken() jsontext.Value {
	if token := r.Params.Meta.ProgressToken; token.Kind() == '"' || token.Kind() == '0' {
		return token
	}
	return nil
}

// notifier passes on the progress that the client asked for, and log lines from its level up. It is nil for neither.
func (r *request) notifier(level string) func(string, jsontext.Value) {
	token, lowest := r.progressToken(), slices.Index(logLevels, level)
	if token == nil && lowest < 0 {
		return nil
	}
	return func(method string, params jsontext.Value) {
		var members mcpwire.Object
		if json.Unmarshal(params, &members, mcpwire.Lenient) != nil {
			return
		}
		var level string
		switch {
		case method == "notifications/progress" && token != nil:
			members["progressToken"] = token
			r.out.notify(method, mcpwire.JSON(members))
		case method == "notifications/message" && lowest >= 0:
			if json.Unmarshal(members["level"], &level) == nil && slices.Index(logLevels, level) >= lowest {
				r.out.notify(method, params)
			}
		}
	}
}

// await returns the call once it has ended, or as it stands after wait. Giving up withdraws nothing.
func (d *door) await(ctx context.Context, r *request, call *gate.Call, wait time.Duration) *gate.Call {
	// A final status that goes to a closed connection would count as delivered.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.http.Request.Context(), cancel)()

	began := time.Now()
	for !call.Status.Final() && time.Since(began) < wait {
		if token := r.progressToken(); token != nil {
			r.out.notify("notifications/progress", mcpwire.JSON(mcpwire.Object{
				"progressToken": token,
				"progress":      mcpwire.JSON(time.Since(began).Seconds()),
				"message":       mcpwire.JSON(statusLine(call)),
			}))
		} else if time.Since(began) >= heartbeat {
			r.out.keepAlive()
		}

		slice, asked := min(heartbeat, wait-time.Since(began)), time.Now()
		latest, err := d.gate.Get(ctx, r.caller, call.ID, slice)
		if err != nil {
			break
		}
		latest.Repeat, call = call.Repeat, latest
		if time.Since(asked) < slice {
			break // it has ended, or this replica is stopping
		}
	}
	return call
}

func (d *door) approvalStatus(ctx context.Context, r *request, arguments jsontext.Value) (jsontext.Value, error) {
	var in struct {
		ApprovalID  string  `json:"approval_id"`
		WaitSeconds float64 `json:"wait_seconds"`
	}
	if json.Unmarshal(arguments, &in) != nil || in.ApprovalID == "" {
		return mcpwire.TextResult("Give approval_id as a string and, if you want to wait, wait_seconds as a number.", true), nil
	}
	call, err := d.gate.Get(ctx, r.caller, in.ApprovalID, 0)
	if fault.KindOf(err) == fault.NotFound {
		return mcpwire.TextResult("This key has no call with that approval_id.", true), nil
	} else if err != nil {
		return nil, err
	}
	wait := time.Duration(min(max(in.WaitSeconds, 0), gate.MaxWait.Seconds()) * float64(time.Second))
	return statusResult(d.await(ctx, r, call, wait)), nil
}

func (d *door) runScript(ctx context.Context, r *request, req *gate.Request) (jsontext.Value, error) {
	if req.IdempotencyKey != "" {
		return mcpwire.TextResult("A script takes no idempotency key, because its run is not stored. It was not run.", true), nil
	}
	result, err := script.CallAsTool(ctx, req.Arguments, d.gate.Door(r.caller, req))
	return result.JSON, err
}
