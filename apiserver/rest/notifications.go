package rest

import (
	"context"
	"net/http"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/notify"
)

// RegisterNotifications adds the routes that test a target or a callback, and that say whether it keeps failing.
func RegisterNotifications(api *auth.API, notifier *notify.Service) {
	owners, admins := auth.Person, auth.Admin
	for _, on := range []struct {
		things
		what string
		who  func(identity.Scope) auth.Access
	}{
		{things{kind: config.KindWorkspace}, "target", admins},
		{things{kind: config.KindSource, param: "name"}, "target", owners},
		{things{kind: config.KindServer, param: "server"}, "target", owners},
		{things{kind: config.KindAgent, param: "name"}, "callback", admins},
	} {
		register := func(scope identity.Scope, method, verb, suffix, summary string,
			do func(context.Context, *identity.Person, config.Ref) ([]notify.Delivery, error),
		) {
			op := on.operation(method, verb, "/"+on.what, summary)
			op.Path, op.Tags = op.Path+suffix, []string{"notifications"}
			auth.Register(api, on.who(scope), op, func(ctx context.Context, _ *struct{}) (*Reply[List[notify.Delivery]], error) {
				deliveries, err := do(ctx, auth.PersonOf(ctx), on.ref(ctx))
				return list(deliveries, "", err)
			})
		}
		of := "the " + string(on.kind) + "'s " + on.what
		register(identity.Manage, http.MethodPost, "test", "/test", "Send a test to "+of+", and list how it went", notifier.Test)
		register(identity.Read, http.MethodGet, "listFailing", "/failing", "List the parts of "+of+" that keep failing", notifier.Failing)
	}
}
