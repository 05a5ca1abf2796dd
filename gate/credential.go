package gate

import (
	"context"
	"errors"

	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Credential is a user's own credential for one source.
type Credential struct {
	Secret string

	// Identity stays the same when an access token is refreshed, and changes when the user connects again.
	Identity string
}

// Credentials keeps users' own credentials.
type Credentials interface {
	// Credential returns nil when the user has connected none. A fault in the error reaches the caller.
	Credential(ctx context.Context, user *snapshot.User, source *snapshot.Source) (*Credential, error)

	// Refused says that the source turned the credential away, so that the next call asks the user for another.
	Refused(ctx context.Context, user *snapshot.User, source *snapshot.Source, credential *Credential) error
}

// connectedAtOnce is how many waiting calls Connected releases with one query.
const connectedAtOnce = 200

func (a *admission) needsCredential() bool { return a.tool.Source.Doc.Auth.PerUser != "" }

// fetchCredential finds the requester's credential, or turns the decision into an auth gate. That gate comes
// before any approval, so that an approval always binds the credential that the call will use.
func (s *Service) fetchCredential(ctx context.Context, a *admission) (err error) {
	if s.journal.FailingFor() > 0 {
		return journal.ErrUnavailable
	}
	if a.credential, err = s.credentials.Credential(ctx, a.caller.User, a.tool.Source); err != nil || a.credential != nil {
		return err
	}
	a.decision = policy.Decision{
		Verdict: policy.Held, Reason: ReasonAuthRequired, Arguments: a.decision.Arguments, Changed: a.decision.Changed,
		Message: "Source " + a.row.Source + " needs the user's own credential, which they have yet to connect.",
		Pause:   &policy.Pause{Cause: policy.CauseAuth, Hold: policy.Hold{Expires: policy.Duration(policy.AuthExpires)}.Resolved()},
	}
	return nil
}

// Connected lets the person's calls that wait for their credential to a source go on.
func (s *Service) Connected(ctx context.Context, person *identity.Person, source string) error {
	filter := store.GateFilter{Pending: true, Kind: store.GateAuth, Requester: person.Email, Source: source}
	for before := ""; ; {
		gates, err := s.store.Gates(ctx, person.Workspace, filter, before, connectedAtOnce)
		if len(gates) == 0 {
			return err
		}
		for _, gate := range gates {
			if _, err := s.Decide(ctx, person, gate.ID, &Answer{Decision: Approve, connected: true}); err != nil && !errors.Is(err, ErrGateEnded) {
				return err
			}
			before = gate.ID
		}
	}
}
