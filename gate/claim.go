package gate

import (
	"context"
	"log/slog"
	"time"

	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
)

// leaseRenewals is how many renewals fit in a lease, so that one or two may fail.
const leaseRenewals = 4

// claimNew stores an allowed call as running and sends it.
func (s *Service) claimNew(ctx context.Context, a *admission) (*Call, error) {
	if s.journal.FailingFor() > 0 {
		return s.unrecorded(a, journal.ErrUnavailable)
	}
	err := s.transact(ctx, func(ctx context.Context, c *change) error {
		if err := c.PinPolicy(ctx, a.row.Workspace, a.caller.Workspace.Version); err != nil {
			return err
		}
		return s.claim(ctx, c, a)
	})
	if err != nil {
		return s.unstored(ctx, a, err)
	}
	return s.sendClaimed(ctx, a), nil
}

// claim marks the call as running. Only whoever commits this may send it, and nothing ever undoes it.
func (s *Service) claim(ctx context.Context, c *change, a *admission) error {
	a.row.Status, a.row.Reason, a.row.Message = store.CallRunning, string(a.decision.Reason), ""
	if err := a.save(ctx, c, s.timing.Lease); err != nil {
		return err
	}
	return c.Append(ctx, s.decisionRecord(a))
}

// sendClaimed sends a call whose claim has been committed, and records how it ends.
// Only the end of the service cuts it short, not the end of the request or activity that claimed it.
func (s *Service) sendClaimed(ctx context.Context, a *admission) *Call {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(s.background, cancel)()
	a.isStored = true
	defer s.keepLease(a.row.ID)()
	result, err := a.send(ctx, s)
	return s.conclude(a, result, err)
}

// keepLease renews a call's lease, and keeps Drain waiting, until the returned function is called.
func (s *Service) keepLease(callID string) (release func()) {
	released := make(chan struct{})
	s.sending.Go(func() {
		ticker := time.NewTicker(s.timing.Lease / leaseRenewals)
		defer ticker.Stop()
		for {
			select {
			case <-released:
				return
			case <-ticker.C:
				ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
				if err := s.store.RenewLease(ctx, callID, s.timing.Lease); err != nil {
					slog.Warn("a call's lease could not be renewed", "call", callID, "error", err)
				}
				cancel()
			}
		}
	})
	return func() { close(released) }
}
