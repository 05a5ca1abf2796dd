package rest

import (
	"context"
	"net/http"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/catalog"
	"github.com/holdpoint/holdpoint/internal/identity"
)

// BySource is the path of a route about one source.
type BySource struct {
	Name string `path:"name"`
}

// ToolChanges is how a source's list differs from the pinned one.
type ToolChanges struct {
	List[catalog.Change]
	Revision int32 `json:"revision" doc:"Names this list of changes when it is accepted."`
}

// Acceptance pins changes that an admin has looked at.
type Acceptance struct {
	Revision int32    `json:"revision"`
	Tools    []string `json:"tools,omitempty" minItems:"1" doc:"The tools whose changes are accepted. Leave it out to accept all."`
}

// RegisterCatalog adds the routes for a source's health, its tools and their changes.
func RegisterCatalog(api *auth.API, sources *catalog.Catalog) {
	const path, tag = "/v1/sources/{name}", "sources"
	read := auth.Person(identity.Read)

	auth.Register(api, read, operation("getSourceHealth", http.MethodGet, path+"/health", tag, "Read how a source last answered"),
		fromStatus(sources, func(s *catalog.Status) catalog.Health { return s.Health }))
	auth.Register(api, read, operation("listSourceTools", http.MethodGet, path+"/tools", tag, "List a source's tools, with those that cannot be served"),
		fromStatus(sources, func(s *catalog.Status) List[catalog.Tool] { return List[catalog.Tool]{Items: s.Tools} }))

	changes := fromStatus(sources, func(s *catalog.Status) ToolChanges {
		return ToolChanges{List[catalog.Change]{Items: s.Changes}, s.Revision}
	})
	auth.Register(api, read, operation("listSourceChanges", http.MethodGet, path+"/changes", tag, "List the changes to a source's tools that wait for an admin"), changes)
	auth.Register(api, auth.Admin(identity.Manage),
		operation("acceptSourceChanges", http.MethodPost, path+"/changes/accept", tag, "Accept changes, and list those that remain"),
		func(ctx context.Context, in *struct {
			BySource
			Body Acceptance
		}) (*Reply[ToolChanges], error) {
			if err := sources.Accept(ctx, auth.PersonOf(ctx), in.Name, in.Body.Revision, in.Body.Tools); err != nil {
				return nil, err
			}
			return changes(ctx, &in.BySource)
		})

	auth.Register(api, auth.Person(identity.Manage), operation("testSource", http.MethodPost, path+"/test", tag, "Connect to a source and list it now"),
		func(ctx context.Context, in *BySource) (*Reply[*catalog.Health], error) {
			return reply(sources.Test(ctx, auth.PersonOf(ctx), in.Name))
		})
}

// fromStatus returns a handler that answers with one part of a source's status.
func fromStatus[T any](sources *catalog.Catalog, part func(*catalog.Status) T) func(context.Context, *BySource) (*Reply[T], error) {
	return func(ctx context.Context, in *BySource) (*Reply[T], error) {
		status, err := sources.Status(ctx, auth.PersonOf(ctx), in.Name)
		if err != nil {
			return nil, err
		}
		return reply(part(status), nil)
	}
}
