package rest

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/manage"
)

// withLargeBody makes room for a configuration with its OpenAPI documents.
func withLargeBody(op huma.Operation) huma.Operation {
	op.MaxBodyBytes, op.BodyReadTimeout = 2*config.MaxFileSize, time.Minute
	return op
}

// NewWorkspace is a request for a workspace.
type NewWorkspace struct {
	Name  string `json:"name"`
	Owner string `json:"owner,omitempty" doc:"The first owner's email address. For a person, that is their own."`
}

// RegisterManagement adds the routes that read and change configuration.
func RegisterManagement(api *auth.API, service *manage.Service) {
	read, change, administer := auth.Person(identity.Read), auth.Person(identity.Manage), auth.Admin(identity.Manage)
	registerThings[*config.Workspace](things{api, service, config.KindWorkspace, "", administer})
	registerThings[*config.User](things{api, service, config.KindUser, "email", change})
	registerThings[*config.Agent](things{api, service, config.KindAgent, "name", administer})
	registerThings[*config.Source](things{api, service, config.KindSource, "name", change})
	registerThings[*config.Server](things{api, service, config.KindServer, "server", change})
	registerThings[*config.Workflow](things{api, service, config.KindWorkflow, "name", change})

	auth.Register(api, read, operation("exportConfiguration", http.MethodGet, "/v1/config", configTag, "Export the configuration, without credentials"),
		func(ctx context.Context, _ *struct{}) (*Reply[*config.File], error) {
			return reply(service.Export(ctx, auth.PersonOf(ctx)))
		})
	apply := withLargeBody(operation("applyConfiguration", http.MethodPost, "/v1/config/apply", configTag, "Apply a configuration file"))
	apply.RejectUnknownQueryParameters = true
	auth.Register(api, change, apply,
		func(ctx context.Context, in *struct {
			Force bool `query:"force" doc:"Overwrite changes made elsewhere since the last apply."`
			Body  config.Input
		}) (*Reply[*manage.Result], error) {
			return reply(service.Apply(ctx, auth.PersonOf(ctx), in.Body, in.Force))
		})
	auth.Register(api, change, withLargeBody(operation("diffConfiguration", http.MethodPost, "/v1/config/diff", configTag, "Show what applying a file would change")),
		func(ctx context.Context, in *struct{ Body config.Input }) (*Reply[*manage.Result], error) {
			return reply(service.Diff(ctx, auth.PersonOf(ctx), in.Body))
		})

	auth.Register(api, read, operation("listWorkspaces", http.MethodGet, "/v1/workspaces", configTag, "List the workspaces"),
		func(ctx context.Context, _ *struct{}) (*Reply[List[*manage.Tenant]], error) {
			workspaces, err := service.Workspaces(ctx, auth.PersonOf(ctx))
			return list(workspaces, "", err)
		})
	create := operation("createWorkspace", http.MethodPost, "/v1/workspaces", configTag, "Create a workspace")
	create.DefaultStatus = http.StatusCreated
	auth.Register(api, administer, create, func(ctx context.Context, in *struct{ Body NewWorkspace }) (*Reply[*manage.Tenant], error) {
		return reply(&manage.Tenant{Name: in.Body.Name}, service.CreateWorkspace(ctx, auth.PersonOf(ctx), in.Body.Name, in.Body.Owner))
	})
}
