package rest

import (
	"context"
	"net/http"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/doctor"
	"github.com/holdpoint/holdpoint/internal/identity"
)

// RegisterDoctor adds the route behind holdpoint doctor.
func RegisterDoctor(api *auth.API, d *doctor.Doctor) {
	auth.Register(api, auth.Admin(identity.Read), operation("examine", http.MethodGet, "/v1/doctor", "operations", "Check this replica and the workspace"),
		func(ctx context.Context, _ *struct{}) (*Reply[List[doctor.Check]], error) {
			return list(d.Examine(ctx, auth.PersonOf(ctx)), "", nil)
		})
}
