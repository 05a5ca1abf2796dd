package rest

import (
	"context"
	"net/http"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// ByID is the path of one thing.
type ByID struct {
	ID string `path:"id"`
}

type gateQuery struct {
	Whose     gate.Whose     `query:"whose" enum:"for_me,asked_by_me" doc:"By default, every gate that the person may read."`
	Kind      store.GateKind `query:"kind" enum:"approval,auth,form"`
	Requester string         `query:"requester"`
	Agent     string         `query:"agent"`
	Server    string         `query:"server"`
	Source    string         `query:"source"`
	Tool      string         `query:"tool"`
	Paging
}

// RegisterGates adds the routes by which people read and decide gates, and revoke standing answers.
func RegisterGates(api *auth.API, door *gate.Service) {
	read := auth.Person(identity.Read)
	listGates := func(pending bool) func(context.Context, *gateQuery) (*Reply[List[*gate.View]], error) {
		return func(ctx context.Context, in *gateQuery) (*Reply[List[*gate.View]], error) {
			return list(door.Gates(ctx, auth.PersonOf(ctx), in.Whose, store.GateFilter{
				Pending: pending, Kind: in.Kind, Requester: in.Requester, Agent: in.Agent, Server: in.Server, Source: in.Source, Tool: in.Tool,
			}, in.Cursor, in.Limit))
		}
	}
	auth.Register(api, read, operation("listPendingGates", http.MethodGet, "/v1/gates/pending", "gates", "List the gates that are waiting"), listGates(true))
	auth.Register(api, read, operation("listGates", http.MethodGet, "/v1/gates", "gates", "List gates, waiting or ended"), listGates(false))
	auth.Register(api, read, operation("getGate", http.MethodGet, "/v1/gates/{id}", "gates", "Read a gate"),
		func(ctx context.Context, in *ByID) (*Reply[*gate.View], error) {
			return reply(door.Gate(ctx, auth.PersonOf(ctx), in.ID))
		})
	auth.Register(api, read, operation("getGatePreview", http.MethodGet, "/v1/gates/{id}/preview", "gates", "Read a gate's preview with long values whole"),
		func(ctx context.Context, in *ByID) (*Reply[policy.Shown], error) {
			return reply(door.Uncut(ctx, auth.PersonOf(ctx), in.ID))
		})

	decide := operation("decideGate", http.MethodPost, "/v1/gates/{id}/decision", "gates", "Approve or deny a gate")
	decide.MaxBodyBytes = gate.MaxBody
	auth.Register(api, auth.Person(identity.Decide), decide, func(ctx context.Context, in *struct {
		ByID
		Body gate.Answer
	}) (*Reply[*gate.View], error) {
		return reply(door.Decide(ctx, auth.PersonOf(ctx), in.ID, &in.Body))
	})

	auth.Register(api, read, operation("listStandingAnswers", http.MethodGet, "/v1/standing-answers", "gates", "List auto-approve entries and thread windows"),
		func(ctx context.Context, in *struct {
			Agent string `query:"agent"`
		}) (*Reply[List[*gate.Standing]], error) {
			answers, err := door.Standing(ctx, auth.PersonOf(ctx), in.Agent)
			return list(answers, "", err)
		})
	auth.Register(api, auth.Person(identity.Manage), operation("revokeStandingAnswer", http.MethodDelete, "/v1/standing-answers/{id}", "gates", "Revoke an entry or a window"),
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, door.Revoke(ctx, auth.PersonOf(ctx), in.ID)
		})
}
