package rest

import (
	"context"
	"net/http"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/identity"
)

// RegisterUnknowns adds the routes by which an admin settles calls whose outcome is unknown.
func RegisterUnknowns(api *auth.API, door *gate.Service) {
	auth.Register(api, auth.Admin(identity.Read), operation("listUnknownCalls", http.MethodGet, "/v1/unknown-calls", "operations", "List calls that may or may not have run"),
		func(ctx context.Context, in *Paging) (*Reply[List[*gate.Unknown]], error) {
			calls, err := door.Unknowns(ctx, auth.PersonOf(ctx), in.Cursor, in.Limit+1)
			return listUpTo(calls, in.Limit, func(call *gate.Unknown) string { return call.ID }, err)
		})
	auth.Register(api, auth.Admin(identity.Manage), operation("recordFinding", http.MethodPost, "/v1/unknown-calls/{id}/finding", "operations", "Record what became of one"),
		func(ctx context.Context, in *struct {
			ByID
			Body gate.Finding
		}) (*struct{}, error) {
			return nil, door.RecordFinding(ctx, auth.PersonOf(ctx), in.ID, &in.Body)
		})
}
