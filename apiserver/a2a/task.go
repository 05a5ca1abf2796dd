package a2a

import (
	"context"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/turns"
)

// task returns a turn as A2A shows it. Its error is ready to be sent.
func (e *exchange) task(ctx context.Context, t *turns.Turn, historyLength *int) (*a2a.Task, error) {
	status, err := e.status(ctx, t)
	if err != nil {
		return nil, refusal(err)
	}
	task := &a2a.Task{ID: a2a.TaskID(t.ID), ContextID: t.ThreadID, Status: status, Artifacts: artifacts(t)}
	if historyLength == nil || *historyLength > 0 {
		task.History = []*a2a.Message{
			{ID: t.Input.ID, TaskID: task.ID, ContextID: t.ThreadID, Role: a2a.MessageRoleUser, Parts: a2a.ContentParts{a2a.NewTextPart(t.Input.Text)}},
		}
	}
	return task, nil
}

func (e *exchange) status(ctx context.Context, t *turns.Turn) (a2a.TaskStatus, error) {
	status := a2a.TaskStatus{State: stateOf(t), Timestamp: new(t.UpdatedAt.UTC())}
	var parts a2a.ContentParts
	if t.Reason != "" {
		parts = append(parts, a2a.NewTextPart(t.Reason+": "+t.Message))
	}
	approver, _ := e.Guard.Approver(e.c) // Without one, the questions show less.
	questions, err := e.Turns.Questions(ctx, e.caller, approver, t)
	if len(questions) > 0 {
		status.State = a2a.TaskStateAuthRequired
	}
	for _, q := range questions {
		if q.Kind != store.GateAuth {
			status.State = a2a.TaskStateInputRequired
		}
		parts = append(parts, a2a.NewTextPart(fmt.Sprintf("%s is waiting. %s %s", q.Tool, q.Message, q.URL)), dataPart(q))
	}
	if parts != nil {
		status.Message = &a2a.Message{
			ID: fmt.Sprint(t.ID, "-status-", t.LastEntry, waitsOf(t)), TaskID: a2a.TaskID(t.ID), ContextID: t.ThreadID, Role: a2a.MessageRoleAgent, Parts: parts,
		}
	}
	return status, err
}

func waitsOf(t *turns.Turn) string {
	var ids strings.Builder
	for _, wait := range t.Waits {
		ids.WriteString("-" + wait.ID)
	}
	return ids.String()
}

// stateOf leaves pauses to status. A task that was one tool call ends as that call did.
func stateOf(t *turns.Turn) a2a.TaskState {
	switch {
	case t.Status == store.TurnRunning:
		return a2a.TaskStateWorking
	case t.Status == store.TurnCancelled:
		return a2a.TaskStateCanceled
	case t.Status == store.TurnFailed:
		return a2a.TaskStateFailed
	case !t.Input.Direct:
		return a2a.TaskStateCompleted
	}
	switch t.Steps[0].Calls[0].Outcome.Status {
	case store.CallSucceeded:
		return a2a.TaskStateCompleted
	case store.CallDenied, store.CallExpired, store.CallNotRun:
		return a2a.TaskStateRejected
	case store.CallCancelled:
		return a2a.TaskStateCanceled
	default:
		return a2a.TaskStateFailed
	}
}

// artifacts are the model's replies and the calls that have ended.
func artifacts(t *turns.Turn) (all []*a2a.Artifact) {
	for n, step := range t.Steps {
		if step.Text != "" {
			all = append(all, replyArtifact(n, step.Text))
		}
		for _, call := range step.Calls {
			if call.Outcome != nil {
				all = append(all, callArtifact(call))
			}
		}
	}
	return all
}

// replyArtifact is named for its step, so that a reply takes the place of a draft that broke off.
func replyArtifact(step int, text string) *a2a.Artifact {
	return &a2a.Artifact{ID: a2a.ArtifactID(fmt.Sprint("reply-", step)), Name: "reply", Parts: a2a.ContentParts{a2a.NewTextPart(text)}}
}

// callArtifact also has the result as text, for clients whose JSON parsers would round its numbers.
func callArtifact(call *turns.Call) *a2a.Artifact {
	return &a2a.Artifact{ID: a2a.ArtifactID(call.ID), Name: call.Name(), Parts: a2a.ContentParts{a2a.NewTextPart(call.Report()), dataPart(call.Outcome)}}
}

// dataPart keeps each member of an object as JSON text, so that no number passes through a float.
// A map is what the 0.3 transport passes on unwrapped.
func dataPart[T any](object *T) *a2a.Part {
	lenient := json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var members map[string]jsontext.Value
	text, _ := json.Marshal(object, lenient) // Questions and calls are made of JSON that has been read.
	_ = json.Unmarshal(text, &members, lenient)
	data := make(map[string]any, len(members))
	for name, value := range members {
		data[name] = value
	}
	return a2a.NewDataPart(data)
}
