package runs

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// report is what an agent's tools say of a run.
type report struct {
	RunID      string          `json:"run_id"`
	Status     store.RunStatus `json:"status"`
	Reason     string          `json:"reason,omitempty"`
	Message    string          `json:"message,omitempty"`
	URL        string          `json:"url"`
	WaitingFor []string        `json:"waiting_for,omitempty"`
	Output     jsontext.Value  `json:"output,omitzero"`
	Error      jsontext.Value  `json:"error,omitzero"`
}

// StartAsAgent asks the gate for a call of the tool that stands for the workflow. If that call has started a run,
// it also returns the run's id.
func (s *Service) StartAsAgent(ctx context.Context, caller *snapshot.Caller, req Request) (*gate.Call, string, error) {
	workflow := caller.Workspace.Workflow(req.Workflow)
	if workflow == nil || caller.Server(workflow.Doc.Server) == nil {
		return nil, "", noWorkflow(req.Workflow)
	}
	if req.Version != 0 && req.Version != workflow.Revision {
		return nil, "", errEdited
	}
	call, err := s.Gate.Call(ctx, caller, &gate.Request{
		Server: workflow.Doc.Server, Tool: flow.Source + snapshot.Separator + req.Workflow, Arguments: req.Input,
		IdempotencyKey: req.IdempotencyKey, Door: policy.DoorREST, Wait: req.Wait,
	})
	var started report
	if err != nil || json.Unmarshal(outputOf(call.Result), &started) != nil {
		return call, "", err
	}
	return call, started.RunID, nil
}

// StartAsTool implements snapshot.Runner.
func (s *Service) StartAsTool(ctx context.Context, workflow *snapshot.Workflow, req *source.Request) (source.Result, error) {
	// Only a script could get here from inside a run, and it could then start runs without end.
	if req.RunID != "" {
		return toolkit.Failure("A workflow's step cannot start another run."), nil
	}
	caller := s.Policy.CallerByID(req.Caller.Workspace, req.Caller.KeyID)
	if caller == nil {
		return asResult(snapshot.ErrBadKey)
	}
	runID, err := s.begin(ctx, caller, workflow, req.Arguments, store.ByAgent, "")
	if err != nil {
		return asResult(err)
	}
	return toolkit.Data(report{RunID: runID, Status: store.RunRunning, URL: s.PublicURL + Path(runID)}, false), nil
}

// StatusAsTool implements snapshot.Runner.
func (s *Service) StatusAsTool(ctx context.Context, req *source.Request) (source.Result, error) {
	var in struct {
		RunID string  `json:"run_id"`
		Wait  float64 `json:"wait_seconds"`
	}
	caller := s.Policy.CallerByID(req.Caller.Workspace, req.Caller.KeyID)
	if caller == nil || json.Unmarshal(req.Arguments, &in) != nil {
		return asResult(ErrNotFound)
	}
	run, err := s.Get(ctx, Viewer{Caller: caller}, in.RunID, time.Duration(in.Wait)*time.Second)
	if err != nil {
		return asResult(err)
	}
	out := report{RunID: run.ID, Status: run.Status, Reason: run.Reason, Message: run.Message, URL: run.URL, Output: run.Output, Error: run.Error}
	for _, g := range run.Gates {
		if g.Status == store.GatePending {
			out.WaitingFor = append(out.WaitingFor, g.URL)
		}
	}
	return toolkit.Data(out, false), nil
}

// asResult makes a fault the tool's own failure. Any other cause stays in the log.
func asResult(err error) (source.Result, error) {
	if fault.KindOf(err) != 0 {
		return toolkit.Failure(err.Error()), nil
	}
	slog.Error("a workflow's tool failed", "error", err)
	return source.Result{}, errors.New("the database did not answer")
}
