package runs

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	// patience is how long a pass stays with a call that has been sent. After that the call's end rings the run,
	// so a slow tool holds up no other lane.
	patience = 2 * time.Second

	onWorkflow policy.Place = "workflow"
)

var errNotTaken = errors.New("the gate could not record a step's call")

// verdict is the output of an approval, and of any step that did not succeed.
type verdict struct {
	Status    store.StepStatus `json:"status"`
	Reason    string           `json:"reason"`
	DecidedBy string           `json:"decided_by"`
	Note      string           `json:"note"`
	Error     jsontext.Value   `json:"error,omitzero"`
}

func (v verdict) encode() []byte { return encode(v) }

// encode writes text, and JSON that has been checked, so it cannot fail.
func encode[T any](value T) []byte {
	data, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	return data
}

// call is the step of a tool, an approval or a form: each is a call at the gate.
func (p *pass) call(ctx context.Context, f *frame, node *flow.Node, step *store.Step, fresh bool) (ending, error) {
	if !fresh {
		row, err := p.Store.CallByIdempotencyKey(ctx, p.run.KeyID, step.CallKey)
		switch w := p.Policy.Workspace(p.run.Workspace); {
		case err == nil:
			return p.follow(ctx, node, step, row)
		case !errors.Is(err, store.ErrNotFound):
			return ending{}, err
		case w == nil || step.Status == store.StepWaiting || time.Since(step.StartedAt) > w.Settings.Doc.KeepGatesFor():
			return ending{status: store.StepStatus(store.CallUnknown), message: "The record of its call has been deleted. It may have run."}, nil
		}
	}
	arguments, err := p.plan.Data[node.ID].Fill(p.scope(ctx, f))
	if err != nil {
		return ending{}, err
	}
	if arguments.Kind() != '{' {
		return failed(ReasonExpression, "Nothing was sent, because its expression did not give an object."), nil
	}
	row, err := p.send(ctx, node, step, arguments)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind != fault.Unavailable {
		end := ending{status: store.StepStatus(store.CallNotRun), reason: refusal.Code, message: refusal.Message}
		if errors.Is(err, snapshot.ErrBadKey) {
			end.reason, end.message = gate.ReasonKeyRevoked, "The key that started the run has been revoked or has expired, or its user has been removed."
		}
		return end, nil
	} else if err != nil {
		return ending{}, err
	}
	return p.follow(ctx, node, step, row)
}

// send makes the step's call, and returns its row once it has ended, is held, or has run for a while.
func (p *pass) send(ctx context.Context, node *flow.Node, step *store.Step, arguments jsontext.Value) (*store.Call, error) {
	// The key may have been made on another replica a moment ago.
	caller := p.Policy.CallerByID(p.run.Workspace, p.run.KeyID)
	if caller == nil {
		if err := p.Policy.Refresh(ctx); err != nil {
			return nil, err
		}
		if caller = p.Policy.CallerByID(p.run.Workspace, p.run.KeyID); caller == nil {
			return nil, snapshot.ErrBadKey
		}
	}
	returned := make(chan error, 1)
	go func() {
		_, err := p.knock(ctx, caller, node, gate.Request{
			Server: p.doc.Server, Tool: node.Tool, Arguments: arguments, Door: policy.DoorWorkflow, RunID: p.run.ID, IdempotencyKey: step.CallKey,
		})
		returned <- err
	}()
	for {
		var refusal error
		select {
		case err := <-returned:
			refusal = cmp.Or(err, errNotTaken)
		case <-time.After(patience):
		}
		row, err := p.Store.CallByIdempotencyKey(context.WithoutCancel(ctx), p.run.KeyID, step.CallKey)
		if !errors.Is(err, store.ErrNotFound) {
			return row, err
		} else if refusal != nil {
			return nil, refusal
		}
	}
}

func (p *pass) knock(ctx context.Context, caller *snapshot.Caller, node *flow.Node, req gate.Request) (*gate.Call, error) {
	if node.Tool != "" {
		return p.Gate.Call(ctx, caller, &req)
	}
	q := &gate.Question{Request: req, By: policy.Origin{On: onWorkflow, Name: p.doc.Name, List: "node " + node.ID}, Owner: p.doc.Owner}
	if form := node.Form; form != nil {
		q.Tool, q.Form, q.Hold = form.Title, form.Schema, policy.Hold{Message: form.Message, Expires: form.Expires}
	} else {
		q.Tool, q.Hold = node.Approval.Title, node.Approval.Hold
	}
	q.Tool = cmp.Or(q.Tool, p.doc.Name+": "+node.ID)
	return p.Gate.Ask(ctx, caller, q)
}

// follow ends the step if its call has ended, and otherwise parks it until the call rings.
func (p *pass) follow(ctx context.Context, node *flow.Node, step *store.Step, row *store.Call) (_ ending, err error) {
	if !row.Status.Final() {
		if err := p.Store.ParkStep(ctx, step); err != nil {
			return ending{}, err
		}
		// A call that ended before the step was parked rang nobody.
		if row, err = p.Store.SettledCall(ctx, row.ID); err != nil || !row.Status.Final() {
			return ending{}, cmp.Or(err, errWaiting)
		}
	}
	end := ending{status: store.StepStatus(row.Status), reason: row.Reason, message: row.Message}
	answer := verdict{Status: end.status, Reason: row.Reason, Note: row.Note}
	if row.Status == store.CallFailed || row.Status == store.CallSucceeded && node.Approval == nil {
		result, err := p.Store.CallResult(ctx, row.ID)
		if row.Status == store.CallSucceeded || err != nil {
			end.output = outputOf(result)
			return end, err
		}
		end.message, answer.Error = "The tool answered with an error.", outputOf(result)
	}
	if row.GateID != "" {
		decided, err := p.Store.Gate(ctx, row.GateID)
		if err != nil {
			return ending{}, err
		}
		answer.DecidedBy = decided.DecidedBy
	}
	end.output = answer.encode()
	return end, nil
}

// outputOf returns a tool result's structured content, or else its text: as JSON if that is what it is.
func outputOf(result jsontext.Value) jsontext.Value {
	var parts struct {
		Structured jsontext.Value `json:"structuredContent"`
		Content    []struct {
			Text *string `json:"text"`
		} `json:"content"`
	}
	_ = json.Unmarshal(result, &parts, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if parts.Structured.Kind() != 'n' && parts.Structured.IsValid() {
		return parts.Structured
	}
	var texts []string
	for _, block := range parts.Content {
		if block.Text != nil {
			texts = append(texts, *block.Text)
		}
	}
	text := strings.Join(texts, "\n")
	if value := jsontext.Value(text); value.IsValid() {
		return value
	}
	return encode(text)
}
