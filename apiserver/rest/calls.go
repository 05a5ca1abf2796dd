package rest

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Waiting is the query of a request that can wait for a call.
type Waiting struct {
	Wait string `query:"wait" doc:"How long to wait for the call to end, such as 30s. At most 5m."`
}

// ServedTool is a tool that a key may call.
type ServedTool struct {
	Name         string           `json:"name"`
	Title        string           `json:"title,omitempty"`
	Description  string           `json:"description,omitempty"`
	Source       string           `json:"source"`
	Behaviour    policy.Behaviour `json:"behaviour"`
	Tier         policy.Tier      `json:"tier"`
	InputSchema  jsontext.Value   `json:"input_schema"`
	OutputSchema jsontext.Value   `json:"output_schema,omitzero" doc:"As the source gives it. A rule may reshape the result."`
}

func operation(id, method, path, tag, summary string) huma.Operation {
	return huma.Operation{OperationID: id, Method: method, Path: path, Tags: []string{tag}, Summary: summary}
}

// RegisterCalls adds the routes by which a key reads and withdraws its calls, and lists its tools.
func RegisterCalls(api *auth.API, door *gate.Service) {
	get := func(ctx context.Context, id string, in Waiting) (*Reply[*gate.Call], error) {
		wait, err := parseWait(in.Wait)
		if err != nil {
			return nil, err
		}
		return reply(door.Get(ctx, auth.CallerOf(ctx), id, wait))
	}
	auth.Register(api, auth.Key, operation("getCall", http.MethodGet, "/v1/calls/{id}", "calls", "Read a stored call"),
		func(ctx context.Context, in *struct {
			ID string `path:"id"`
			Waiting
		}) (*Reply[*gate.Call], error) {
			return get(ctx, in.ID, in.Waiting)
		})
	auth.Register(api, auth.Key, operation("getApproval", http.MethodGet, "/v1/approvals/{approval_id}", "calls", "Read a held call by its approval id"),
		func(ctx context.Context, in *struct {
			ID string `path:"approval_id"`
			Waiting
		}) (*Reply[*gate.Call], error) {
			return get(ctx, in.ID, in.Waiting)
		})
	auth.Register(api, auth.Key, operation("listCalls", http.MethodGet, "/v1/calls", "calls", "List the key's stored calls, without results"),
		func(ctx context.Context, in *struct {
			Status   store.CallStatus `query:"status" enum:"pending,running,succeeded,failed,denied,expired,cancelled,not_run,unknown"`
			ThreadID string           `query:"thread_id"`
			Paging
		}) (*Reply[List[*gate.Call]], error) {
			calls, err := door.List(ctx, auth.CallerOf(ctx), in.Status, in.ThreadID, in.Cursor, in.Limit+1)
			return listUpTo(calls, in.Limit, func(call *gate.Call) string { return call.ID }, err)
		})
	auth.Register(api, auth.Key, operation("cancelCall", http.MethodPost, "/v1/calls/{id}/cancel", "calls", "Withdraw a pending call"),
		func(ctx context.Context, in *struct {
			ID string `path:"id"`
		}) (*Reply[*gate.Call], error) {
			return reply(door.Cancel(ctx, auth.CallerOf(ctx), in.ID))
		})
	auth.Register(api, auth.Key, operation("listTools", http.MethodGet, "/v1/servers/{server}/tools", "calls", "List the tools that the key may call"), listTools)
}

func listTools(ctx context.Context, in *struct {
	Server string `path:"server"`
}) (*Reply[List[ServedTool]], error) {
	caller := auth.CallerOf(ctx)
	server := caller.Server(in.Server)
	if server == nil {
		return nil, fault.New(fault.NotFound, "server_not_found", "This key reaches no server %.100q.", in.Server)
	}
	var tools []ServedTool
	for _, tool := range caller.Tools(server) {
		tools = append(tools, ServedTool{
			Name: tool.Name, Title: tool.Def.Title, Description: tool.Def.Description, Source: tool.Source.Doc.Name,
			Behaviour: tool.Behaviour(), Tier: tool.Tier(), InputSchema: tool.Def.InputSchema, OutputSchema: tool.Def.OutputSchema,
		})
	}
	return list(tools, "", nil)
}
