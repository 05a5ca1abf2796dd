// Package turns runs agents. A turn is one message and all that follows from it: the model's replies and
// their tool calls, each of which goes through the gate.
//
// What is said in a turn is an encrypted log in PostgreSQL that only the key that began it can read. A reply is in
// the log before any of its calls is made, and each call has an idempotency key, so no attempt sends a call again.
package turns

import (
	"context"
	"errors"
	"time"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// The reasons for which a turn ends without an answer, beside those of the gate and of policy.
const (
	ReasonModelFailed = "model_failed"
	ReasonReplyCut    = "reply_cut"
	ReasonStepLimit   = "step_limit"
	ReasonNoModel     = "no_model"
	ReasonNoServer    = "server_not_found"
	ReasonRestored    = gate.ReasonRestored
)

// The faults that a turn's caller can meet.
var (
	ErrNotFound = fault.New(fault.NotFound, "turn_not_found", "This key has no such turn.")
	ErrEnded    = fault.New(fault.Conflict, "turn_ended", "The turn has already ended.")
	ErrStopping = fault.New(fault.Unavailable, "stopping", "This replica is stopping. The turn goes on; send the same request again to follow it.")
)

// Options is what a Service is made of.
type Options struct {
	Store  *store.Store
	Policy *snapshot.Cache
	Gate   *gate.Service

	// Stopping ends Follow when it is closed.
	Stopping <-chan struct{}
}

// Service runs the turns of one replica.
type Service struct {
	store    *store.Store
	policy   *snapshot.Cache
	gate     *gate.Service
	stopping <-chan struct{}

	// public reaches public addresses only, and trusted also the private ones that an admin chose.
	public, trusted *netguard.Client
}

// New returns a service.
func New(o Options) *Service {
	return &Service{
		store: o.Store, policy: o.Policy, gate: o.Gate, stopping: o.Stopping,
		public: netguard.New(netguard.Options{}), trusted: netguard.New(netguard.Options{AllowPrivate: true}),
	}
}

// CheckAgent refuses a caller whose key is not of the named agent. The key's agent is the one that policy judges.
func CheckAgent(caller *snapshot.Caller, name string) error {
	if own := caller.Agent.Doc.Name; own != name {
		return fault.New(fault.NotFound, "agent_not_found", "This key belongs to the agent %s, and reaches no other.", own)
	}
	return nil
}

// AbandonOpen ends every open turn. In a restored database, nobody knows how far they had got.
func (s *Service) AbandonOpen(ctx context.Context) error {
	return s.store.FailOpenTurns(ctx, ReasonRestored, "The database was restored from a backup while this turn was open.")
}

// Trim deletes the turns that are past their workspace's retention of gates.
func (s *Service) Trim(ctx context.Context) (err error) {
	for _, w := range s.policy.Workspaces() {
		err = errors.Join(err, s.store.TrimTurns(ctx, w.Name, time.Now().Add(-w.Settings.Doc.KeepGatesFor())))
	}
	return err
}
