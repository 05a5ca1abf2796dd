package gate

import (
	"bytes"
	"context"
	"encoding/hex"

	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// earlierCall returns the call that this one repeats, or nil.
func (s *Service) earlierCall(ctx context.Context, a *admission) (*Call, error) {
	if !a.mayRepeat() {
		return nil, nil
	}
	if s.journal.FailingFor() > 0 {
		return nil, journal.ErrUnavailable
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := a.drawTicket(ctx, &s.store.Queries); err != nil {
		return nil, err
	}
	earlier, err := a.findEarlier(ctx, &s.store.Queries)
	if earlier == nil {
		return nil, err
	}
	return s.repeated(ctx, earlier)
}

// mayRepeat spares most allowed calls the lookup: a call that policy allows outright can only have been held
// under an earlier version of policy, and the snapshot knows which keys and tools have such calls.
func (a *admission) mayRepeat() bool {
	if a.mustStore() || a.caller.Workspace.MayRepeat(a.row.KeyID, a.row.ServedName) {
		return true
	}
	d := a.withinLimits()
	return d.Verdict != policy.Allow || d.Timed || a.needsCredential()
}

// withinLimits returns the decision as it will stand if each rate that it waits for has room. It counts nothing.
func (a *admission) withinLimits() policy.Decision {
	d, facts := a.decision, a.facts
	facts.Rates = nil
	for d.Need != nil && d.Need.Rate != nil {
		facts.Rates = with(facts.Rates, d.Need.Rate.ID, true)
		d = policy.Evaluate(a.input, facts)
	}
	return d
}

// drawTicket names a call whose twins may be at the door too, not yet stored, so that a rate counts them as one.
// It must come before findEarlier: twins that find no earlier call have then drawn the same ticket.
func (a *admission) drawTicket(ctx context.Context, q *store.Queries) error {
	switch {
	case a.decision.Need == nil:
	case a.row.IdempotencyKey != "":
		a.ticket = hex.EncodeToString(q.Digest([]byte("ticket"), []byte(a.row.KeyID), []byte(a.row.IdempotencyKey)))
	case a.row.RunID == "" && a.withinLimits().Verdict == policy.Held:
		// The same arguments make a new call once the last one has ended.
		a.takeFingerprint(q)
		latest, err := q.LatestLike(ctx, a.row.Fingerprint)
		a.ticket = hex.EncodeToString(a.row.Fingerprint) + latest
		return err
	}
	return nil
}

func (a *admission) findEarlier(ctx context.Context, q *store.Queries) (*store.Call, error) {
	a.takeFingerprint(q)
	if a.row.IdempotencyKey == "" {
		earlier, err := q.RepeatedCall(ctx, a.row.Fingerprint)
		return earlier, orNotFound(err, nil)
	}
	earlier, err := q.CallByIdempotencyKey(ctx, a.row.KeyID, a.row.IdempotencyKey)
	if err == nil && !bytes.Equal(earlier.Fingerprint, a.row.Fingerprint) {
		return nil, ErrKeyReused
	}
	return earlier, orNotFound(err, nil)
}

func (a *admission) takeFingerprint(q *store.Queries) {
	if a.row.Fingerprint != nil {
		return
	}
	arguments := orEmpty(a.request.Arguments)
	// Arguments that have no canonical form are denied; their own bytes tell them apart.
	if canonical, err := policy.Canonical(arguments); err == nil {
		arguments = canonical
	}
	a.row.Fingerprint = q.Digest([]byte("repeat"), []byte(a.row.KeyID), []byte(a.row.Server), []byte(a.row.ServedName),
		[]byte(a.row.ThreadID), arguments)
}

func (s *Service) repeated(ctx context.Context, earlier *store.Call) (*Call, error) {
	call, err := s.deliver(ctx, earlier)
	if err != nil {
		return nil, err
	}
	call.Repeat = true
	return call, nil
}
