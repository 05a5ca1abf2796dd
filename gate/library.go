package gate

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/policy"
)

// ErrNoLibrary means that a source has no resources or prompts for this caller.
var ErrNoLibrary = fault.New(fault.Forbidden, "outside_key", "This key does not reach the source's resources and prompts.")

// Fetch passes an MCP request for resources, prompts or completions to one of a server's sources, and journals it.
// To denylists and narrowed keys, the method is the name of a read tool. The upstream's refusal is a *source.RPCError.
func (s *Service) Fetch(ctx context.Context, caller *snapshot.Caller, server *snapshot.Server, src *snapshot.Source, method string, params jsontext.Value) (jsontext.Value, error) {
	library, ok := src.Conn.(source.Library)
	if !ok {
		return nil, ErrNoLibrary
	}
	a := newAdmission(caller, "", &Request{Server: server.Doc.Name, Door: policy.DoorMCP})
	a.row.Source, a.row.Tool = src.Doc.Name, journal.Name(method)
	refuse := func(err *fault.Error) (jsontext.Value, error) {
		s.journal.AddEvent(a.event(journal.KindAccess, string(policy.Deny), err.Code, err.Message))
		return nil, err
	}
	w := caller.Workspace
	switch {
	case w.Unconfirmed() > s.timing.PolicyTrust:
		return refuse(fault.New(fault.Unavailable, ReasonPolicyUnconfirmed, "Holdpoint cannot confirm its policy with its database."))
	case w.Policy.Frozen || caller.Agent.Policy.Frozen:
		return refuse(fault.New(fault.Forbidden, string(policy.ReasonFrozen), "The workspace or the agent is frozen."))
	case !caller.Reaches(server, src, &policy.Tool{Name: method, Behaviour: policy.BehaviourRead, Tier: policy.TierRead}):
		return refuse(ErrNoLibrary)
	}
	var secret string
	if src.Doc.Auth.PerUser != "" {
		credential, err := s.credentials.Credential(ctx, caller.User, src)
		if err != nil {
			return nil, err
		}
		if credential == nil {
			return refuse(fault.New(fault.Forbidden, ReasonAuthRequired, "Source %s needs the user's own credential. They can connect it in the portal.", src.Doc.Name))
		}
		secret = credential.Secret
	}
	s.journal.AddEvent(a.event(journal.KindAccess, string(policy.Allow), string(policy.ReasonReadTier), ""))
	return library.Ask(ctx, method, params, secret)
}
