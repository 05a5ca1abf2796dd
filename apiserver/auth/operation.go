package auth

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/problem"
)

// AccessExtension is the field of an operation in the OpenAPI document that holds its Access.
const AccessExtension = "x-holdpoint-access"

// The security schemes of the OpenAPI document.
const (
	schemeKey     = "key"
	schemeToken   = "personal_token"
	schemeSession = "session"
)

// API is a huma API on Gin whose every operation declares who may use it.
type API struct {
	huma.API
	Guard *Guard
}

// API wraps a huma API for Register. From then on, registering an operation any other way panics.
func (g *Guard) API(api huma.API) *API {
	doc := api.OpenAPI()
	doc.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		schemeKey: {Type: "http", Scheme: "bearer", Description: "An agent's key, which calls tools and reads its own calls."},
		schemeToken: {Type: "http", Scheme: "bearer",
			Description: "A personal token with the scope named, or the data directory's token, which never decides."},
		schemeSession: {Type: "apiKey", In: "cookie", Name: g.cookieName(sessionCookie), Description: "A signed-in browser."},
	}
	doc.OnAddOperation = append(doc.OnAddOperation, func(_ *huma.OpenAPI, op *huma.Operation) {
		if op.Extensions[AccessExtension] == nil {
			panic("register " + op.Method + " " + op.Path + " with auth.Register, which says who may use it")
		}
	})
	return &API{API: api, Guard: g}
}

// Register adds an operation behind access, which is checked before the body is read.
// A Forbidden fault that the handler gives a person is journalled.
func Register[I, O any](api *API, access Access, op huma.Operation, handler func(context.Context, *I) (*O, error)) {
	if op.Extensions == nil {
		op.Extensions = map[string]any{}
	}
	op.Extensions[AccessExtension], op.Security = access.String(), access.security()
	op.Middlewares = append(huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		c := humagin.Unwrap(ctx)
		if err := api.Guard.enter(c, access); err != nil {
			problem.Abort(c, err)
			return
		}
		// curl -d calls any body a form. A page on another site can send a form too, but not with this header.
		if c.GetHeader("Authorization") != "" && c.ContentType() == gin.MIMEPOSTForm {
			c.Request.Header.Set("Content-Type", gin.MIMEJSON)
		}
		attach(c, requestKey{}, c)
		next(ctx)
	}}, op.Middlewares...)

	huma.Register(api.API, op, func(ctx context.Context, input *I) (*O, error) {
		output, err := handler(ctx, input)
		if err != nil {
			api.Guard.journalRefusal(RequestOf(ctx), nil, PersonOf(ctx), err)
		}
		return output, err
	})
}

func (a Access) security() []map[string][]string {
	ways := []map[string][]string{}
	if a.key {
		ways = append(ways, map[string][]string{schemeKey: {}})
	}
	if a.scope != "" {
		ways = append(ways, map[string][]string{schemeSession: {}}, map[string][]string{schemeToken: {string(a.scope)}})
	}
	return ways
}
