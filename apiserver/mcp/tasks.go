package mcp

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/store"
)

// A task is a stored call under its own id. It is never input_required, because an agent cannot answer a gate.
// Revision 2025-11-25 has tasks built in, and the sessionless generation has them as an extension with other names.
const (
	tasksExtension = "io.modelcontextprotocol/tasks"

	pollEvery = 2 * time.Second
)

func (r *request) declaresTasks() bool {
	return r.sessionless() && r.Params.Meta.Capabilities.Extensions[tasksExtension] != nil
}

func (r *request) task(call *gate.Call) mcpwire.Object {
	status := "completed"
	switch {
	case !call.Status.Final():
		status = "working"
	case call.Status == store.CallCancelled:
		status = "cancelled"
	case call.Status != store.CallSucceeded && !r.sessionless():
		status = "failed" // the extension keeps this status for errors of the protocol
	}
	task := mcpwire.Object{
		"taskId":        mcpwire.JSON(call.ID),
		"status":        mcpwire.JSON(status),
		"statusMessage": mcpwire.JSON(statusLine(call)),
		"createdAt":     mcpwire.JSON(id.Time(call.ID).UTC()),
		"lastUpdatedAt": mcpwire.JSON(time.Now().UTC()),
	}
	ttl, interval := "ttl", "pollInterval"
	if r.sessionless() {
		ttl, interval = "ttlMs", "pollIntervalMs"
		if status == "completed" {
			task["result"] = typed(toolResult(call))
		}
	}
	task[ttl], task[interval] = jsontext.Value("null"), mcpwire.JSON(pollEvery.Milliseconds())
	return task
}

func (r *request) createdTask(call *gate.Call) jsontext.Value {
	task := mcpwire.JSON(r.task(call))
	if r.sessionless() {
		return mcpwire.With(task, `"resultType":"task"`)
	}
	return mcpwire.JSON(mcpwire.Object{
		"task":  task,
		"_meta": mcpwire.JSON(map[string]string{"io.modelcontextprotocol/model-immediate-response": explain(call)}),
	})
}

func (d *door) getTask(r *request) (jsontext.Value, error) {
	call, err := d.gate.Get(r.http.Request.Context(), r.caller, r.Params.TaskID, 0)
	if err != nil {
		return nil, err
	}
	return mcpwire.JSON(r.task(call)), nil
}

// updateTask acknowledges input and ignores it, since a task never asks for any.
func (d *door) updateTask(r *request) (jsontext.Value, error) {
	_, err := d.getTask(r)
	return empty, err
}

func (d *door) cancelTask(r *request) (jsontext.Value, error) {
	call, err := d.gate.Cancel(r.http.Request.Context(), r.caller, r.Params.TaskID)
	switch {
	case r.sessionless() && (err == nil || fault.KindOf(err) == fault.Conflict):
		return empty, nil // the extension acknowledges the wish, and tasks/get tells what came of it
	case err != nil:
		return nil, err
	}
	return mcpwire.JSON(r.task(call)), nil
}

// taskResult waits until the task has ended.
func (d *door) taskResult(r *request) (jsontext.Value, error) {
	ctx, cancel := context.WithCancel(r.http.Request.Context())
	_, done := d.sessions.begin(r.session, r.ID, cancel)
	defer done()

	call, err := d.gate.Get(ctx, r.caller, r.Params.TaskID, 0)
	if err != nil {
		return nil, err
	}
	if call = d.await(ctx, r, call, 24*time.Hour); !call.Status.Final() {
		return nil, refusal(mcpwire.CodeInternal, "The wait ended before the task did. Ask again.")
	}
	related := mcpwire.JSON(map[string]string{"taskId": call.ID})
	return report(call, hasRemark(call), mcpwire.Object{"io.modelcontextprotocol/related-task": related}), nil
}
