package gate

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// maxAdmissions bounds how often one request is admitted again because policy changed under it.
const maxAdmissions = 20

// admission is one pass of a call through the door, under one version of policy.
type admission struct {
	caller *snapshot.Caller
	server *snapshot.Server
	tool   *snapshot.Served

	row     store.Call
	request stored
	// isStored says that row is in the database.
	isStored bool
	// ticket is shared by requests that are one call. It is empty unless a rate must know that.
	ticket string

	input      *policy.Call
	facts      policy.Facts
	decision   policy.Decision
	credential *Credential
	notify     func(method string, params jsontext.Value)
}

// Call admits a call, and then runs, holds or denies it. Each of those is a Call; an error means that the
// request was not taken and that the tool was not called.
func (s *Service) Call(ctx context.Context, caller *snapshot.Caller, req *Request) (*Call, error) {
	call, err := s.take(ctx, caller, req)
	s.metrics.count(req.Door, call, err)
	if err != nil || call.Status.Final() || req.Wait <= 0 {
		return call, err
	}
	return s.awaitAcknowledged(ctx, caller, call, req.Wait), nil
}

func (s *Service) take(ctx context.Context, caller *snapshot.Caller, req *Request) (*Call, error) {
	if err := req.check(); err != nil {
		return nil, err
	}
	if err := s.limiter.takeCall(caller.Key.ID); err != nil {
		return nil, err
	}
	callID := id.New(callPrefix)
	var rates map[string]bool
	return s.underCurrentPolicy(ctx, caller, func(caller *snapshot.Caller) (*Call, error) {
		a := newAdmission(caller, callID, req)
		a.facts.Rates = rates
		ctx, end := s.span(ctx, "call", a)
		a.request.Trace = s.traceOf(ctx)
		call, err := s.admit(ctx, a)
		// A count that twins shared is asked for again, since under the next policy they may be separate calls.
		if rates = a.facts.Rates; a.ticket != "" {
			rates = nil
		}
		if err != nil {
			end("")
			return nil, err
		}
		end(call.Status)
		return call, nil
	})
}

// underCurrentPolicy runs admit with the caller as it stands now, and again whenever policy changes under it.
func (s *Service) underCurrentPolicy(ctx context.Context, caller *snapshot.Caller, admit func(*snapshot.Caller) (*Call, error)) (*Call, error) {
	for range maxAdmissions {
		// The caller may have been authenticated before a slow body arrived.
		if caller = s.policy.CallerByID(caller.Workspace.Name, caller.Key.ID); caller == nil {
			return nil, snapshot.ErrBadKey
		}
		if call, err := admit(caller); !errors.Is(err, store.ErrPolicyMoved) {
			return call, err
		}
		if err := s.policy.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	return nil, errBusy
}

func newAdmission(caller *snapshot.Caller, callID string, req *Request) *admission {
	return &admission{
		caller: caller, notify: req.Notify,
		request: stored{Arguments: req.Arguments, Justification: req.Justification, Depth: req.depth},
		row: store.Call{
			ID: callID, Workspace: caller.Workspace.Name, KeyID: caller.Key.ID, UserID: caller.User.ID,
			Requester: caller.User.Policy.Email, Agent: caller.Agent.Policy.Name,
			Server: req.Server, ServedName: req.Tool, Door: string(req.Door), ThreadID: req.ThreadID,
			RunID: req.RunID, IdempotencyKey: req.IdempotencyKey, Revision: 1,
		},
	}
}

// admit is a call's first admission.
func (s *Service) admit(ctx context.Context, a *admission) (*Call, error) {
	found := a.findTool()
	if found {
		a.decision = policy.Evaluate(a.input, a.facts)
		a.refuseUncollectable()
	}
	if earlier, err := s.earlierCall(ctx, a); earlier != nil || fault.KindOf(err) != 0 {
		return earlier, err
	} else if err != nil && !a.standsAlone() {
		return s.unrecorded(a, err)
	}
	switch {
	case !found:
		return s.unknownTool(ctx, a)
	case a.caller.Workspace.Unconfirmed() > s.timing.PolicyTrust:
		a.refuse(ReasonPolicyUnconfirmed, "Holdpoint cannot confirm its policy with its database, so it denies every call.")
	default:
		if err := s.complete(ctx, a); err != nil {
			return s.unrecorded(a, err)
		}
	}

	switch {
	case a.decision.Verdict == policy.Held:
		return s.hold(ctx, a)
	case a.decision.Verdict != policy.Allow:
		return s.deny(ctx, a)
	case isLocal(a.tool.Source):
		return s.releaseNew(ctx, a)
	}
	return s.allow(ctx, a)
}

// allow records an allowed call and sends it.
func (s *Service) allow(ctx context.Context, a *admission) (*Call, error) {
	leave, err := s.limiter.enter(a)
	if err != nil {
		return nil, err
	}
	defer leave()
	if a.mustStore() {
		return s.claimNew(ctx, a)
	}
	if !s.recordAllowed(a) {
		return s.unrecorded(a, journal.ErrUnavailable)
	}
	result, err := a.send(ctx, s)
	return s.conclude(a, result, err), nil
}

// findTool resolves the call's names under the caller's version of policy, and reports whether they exist.
func (a *admission) findTool() bool {
	if a.server = a.caller.Workspace.Servers[a.row.Server]; a.server != nil {
		a.tool = a.server.Tool(a.row.ServedName)
	}
	if a.tool == nil {
		return false
	}
	a.row.ServedName, a.row.Source, a.row.Tool = a.tool.Name, a.tool.Source.Doc.Name, a.tool.Def.Name
	a.input = a.caller.Call(a.server, a.tool, policy.Door(a.row.Door), a.row.ThreadID)
	a.input.Arguments, a.input.WorkflowStep = a.request.Arguments, a.row.RunID != ""
	return true
}

// mustStore reports whether the call is kept even if it is not held.
func (a *admission) mustStore() bool { return a.row.IdempotencyKey != "" || a.row.RunID != "" }

// standsAlone reports whether the decision so far can be acted on without knowing about earlier calls.
func (a *admission) standsAlone() bool {
	if a.mustStore() || a.decision.Need != nil {
		return false
	}
	return a.tool == nil || a.decision.Verdict == policy.Deny || a.decision.Verdict == policy.Allow && a.tool.Tier() == policy.TierRead
}
