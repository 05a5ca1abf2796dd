// Package demo fills an empty Holdpoint with a pretend shop, and has a pretend
// agent call it. The calls go through the real gate, and the credentials are
// random: a demo has no way in that a real installation lacks.
package demo

import (
	"context"
	"crypto/rand"
	_ "embed" // for the configuration
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/service"
)

// The names in the configuration.
const (
	Approver = "admin@example.com"
	Server   = "main"

	requester = "support@example.com"
	agent     = "support"
)

//go:embed holdpoint.yaml
var configuration string

// story is what the agent tries: one call that is allowed, one denied and, last, one held.
var story = []gate.Request{
	{Tool: "shop__get_order", Arguments: jsontext.Value(`{"order_id":"A-1042"}`)},
	{Tool: "shop__delete_customer", Arguments: jsontext.Value(`{"email":"customer@example.com"}`)},
	{
		Tool:          "shop__refund_order",
		Arguments:     jsontext.Value(`{"order_id":"A-1042","amount":480.00,"reason":"Arrived with a cracked boiler"}`),
		Justification: "The customer sent photos of the damage and asked for their money back.",
	},
}

// Demo is a workspace with a call waiting for Approver.
type Demo struct {
	// Password and Token, which can decide, are Approver's. Key is the agent's.
	Password, Token, Key string
	// Calls are the agent's calls as they were first answered. The last is Held.
	Calls []*gate.Call
	Held  *gate.Call

	gate   *gate.Service
	caller *snapshot.Caller
}

// Stage sets the demo up in the default workspace of a running replica.
func Stage(ctx context.Context, s *service.Service) (*Demo, error) {
	operator := identity.DataDir(store.DefaultWorkspace)
	if _, err := s.Manage.Apply(ctx, operator, config.Input{Name: "holdpoint.yaml", Text: configuration}, false); err != nil {
		return nil, err
	}
	d := &Demo{Password: strings.ToLower(rand.Text()[:12]), gate: s.Gate}
	if err := s.Accounts.SetPassword(ctx, operator, Approver, d.Password); err != nil {
		return nil, err
	}
	token, err := s.Accounts.CreateToken(ctx, operator,
		account.NewToken{Name: "demo", User: Approver, Scopes: []identity.Scope{identity.Decide}}, account.Proof{Password: d.Password})
	if err != nil {
		return nil, err
	}
	key, err := s.Accounts.CreateKey(ctx, operator, account.NewKey{Name: "demo", User: requester, Agent: agent})
	if err != nil {
		return nil, err
	}
	d.Token, d.Key = token.Secret, key.Secret
	if d.caller, err = s.Accounts.ByKey(ctx, d.Key); err != nil {
		return nil, err
	}
	for _, request := range story {
		request.Server, request.Door = Server, policy.DoorREST
		if d.Held, err = s.Gate.Call(ctx, d.caller, &request); err != nil {
			return nil, fmt.Errorf("call %s: %w", request.Tool, err)
		}
		d.Calls = append(d.Calls, d.Held)
	}
	return d, nil
}

// Outcome waits, as the agent, for the held call to end.
func (d *Demo) Outcome(ctx context.Context) (*gate.Call, error) {
	for ctx.Err() == nil {
		call, err := d.gate.Get(ctx, d.caller, d.Held.ID, gate.MaxWait)
		if err != nil || call.Status.Final() {
			return call, err
		}
	}
	return nil, ctx.Err()
}
