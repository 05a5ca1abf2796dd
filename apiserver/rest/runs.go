package rest

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/runs"
)

const runTag = "runs"

// RunRequest is the body that starts a run.
type RunRequest struct {
	Input   jsontext.Value `json:"input,omitzero" doc:"An object that fits the workflow's input schema."`
	Version int32          `json:"version,omitzero" minimum:"0" doc:"Refuse if the workflow is no longer at this revision."`
}

type startRun struct {
	Name           string `path:"name"`
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"255" doc:"Names the run, so that sending it again starts nothing."`
	Waiting
	Body *RunRequest
}

// started has a run, or an agent's call that has not started one.
type started struct {
	Status int
	Body   any
}

func viewerOf(ctx context.Context) runs.Viewer {
	return runs.Viewer{Person: auth.PersonOf(ctx), Caller: auth.CallerOf(ctx)}
}

// RegisterRuns adds the routes that start, read and cancel workflow runs.
func RegisterRuns(api *auth.API, service *runs.Service) {
	read, change := auth.KeyOrPerson(identity.Read), auth.KeyOrPerson(identity.Manage)
	response := func(description string, t reflect.Type) *huma.Response {
		schema := api.OpenAPI().Components.Schemas.Schema(t, true, "")
		return &huma.Response{Description: description, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
	}
	start := operation("startRun", http.MethodPost, "/v1/workflows/{name}/runs", runTag, "Start a run")
	start.MaxBodyBytes, start.DefaultStatus = flow.MaxValue, http.StatusCreated
	start.Responses = map[string]*huma.Response{
		"201": response("The run has started.", reflect.TypeFor[runs.Run]()),
		"200": response("An agent's start was admitted, and failed. The result says why.", reflect.TypeFor[gate.Call]()),
		"202": response("An agent's start is held. The call's result will have the run_id.", reflect.TypeFor[gate.Call]()),
		"403": response("An agent's start was denied.", reflect.TypeFor[gate.Call]()),
	}
	auth.Register(api, change, start, func(ctx context.Context, in *startRun) (*started, error) { return in.start(ctx, service) })

	auth.Register(api, read, operation("getRun", http.MethodGet, "/v1/runs/{id}", runTag, "Read a run, with its nodes and gates"),
		func(ctx context.Context, in *struct {
			ByID
			Waiting
		}) (*Reply[*runs.Run], error) {
			wait, err := parseWait(in.Wait)
			if err != nil {
				return nil, err
			}
			return reply(service.Get(ctx, viewerOf(ctx), in.ID, wait))
		})
	auth.Register(api, read, operation("listRuns", http.MethodGet, "/v1/runs", runTag, "List runs, newest first"),
		func(ctx context.Context, in *struct {
			Workflow string          `query:"workflow"`
			Status   store.RunStatus `query:"status" enum:"running,succeeded,failed,cancelled"`
			Paging
		}) (*Reply[List[runs.Summary]], error) {
			page, err := service.List(ctx, viewerOf(ctx), store.RunFilter{Workflow: in.Workflow, Status: in.Status}, in.Cursor, in.Limit+1)
			return listUpTo(page, in.Limit, func(run runs.Summary) string { return run.ID }, err)
		})
	auth.Register(api, change, operation("cancelRun", http.MethodPost, "/v1/runs/{id}/cancel", runTag, "Cancel a run and withdraw its gates"),
		func(ctx context.Context, in *ByID) (*Reply[*runs.Run], error) {
			if err := service.Cancel(ctx, viewerOf(ctx), in.ID); err != nil {
				return nil, err
			}
			return reply(service.Get(ctx, viewerOf(ctx), in.ID, 0))
		})
}

func (in *startRun) start(ctx context.Context, service *runs.Service) (_ *started, err error) {
	var wait time.Duration
	if wait, err = parseWait(in.Wait); err != nil {
		return nil, err
	}
	began, req := time.Now(), runs.Request{Workflow: in.Name, IdempotencyKey: in.IdempotencyKey, Wait: wait}
	if in.Body != nil {
		req.Input, req.Version = in.Body.Input, in.Body.Version
	}
	var call *gate.Call
	var runID string
	if v := viewerOf(ctx); v.Person != nil {
		runID, err = service.Start(ctx, v.Person, req)
	} else {
		call, runID, err = service.StartAsAgent(ctx, v.Caller, req)
	}
	if err != nil {
		return nil, err
	} else if runID == "" {
		return &started{statusOf(call), call}, nil
	}
	run, err := service.Get(ctx, viewerOf(ctx), runID, wait-time.Since(began))
	if err != nil {
		return nil, err
	}
	return &started{http.StatusCreated, run}, nil
}
