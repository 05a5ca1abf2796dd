package rest

import (
	"context"
	"net/http"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/whatif"
)

// RegisterPolicy adds the routes that ask what policy would say. They are POSTs for their bodies, and change nothing.
func RegisterPolicy(api *auth.API, service *whatif.Service) {
	explain := operation("explainCall", http.MethodPost, "/v1/policy/explain", "policy", "Say what would happen to a call, and why")
	replay := operation("replayCalls", http.MethodPost, "/v1/policy/replay", "policy", "Say what a candidate would change among recorded calls")
	explain.MaxBodyBytes, replay.MaxBodyBytes = 2*config.MaxFileSize, 2*config.MaxFileSize

	auth.Register(api, auth.Person(identity.Read), explain,
		func(ctx context.Context, in *struct{ Body whatif.Question }) (*Reply[*whatif.Explanation], error) {
			return reply(service.Explain(ctx, auth.PersonOf(ctx), in.Body))
		})
	auth.Register(api, auth.Person(identity.Read), replay,
		func(ctx context.Context, in *struct{ Body whatif.Replay }) (*Reply[*whatif.Report], error) {
			return reply(service.Replay(ctx, auth.PersonOf(ctx), in.Body))
		})
}
