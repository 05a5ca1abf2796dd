package gate

import (
	"context"
	"errors"

	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// cancelledAtOnce is how many of a run's calls CancelRun reads with one query.
const cancelledAtOnce = 200

// Cancel withdraws one of the caller's calls, by its id or an approval id, unless it has been claimed or has ended.
// Withdrawing it again changes nothing.
func (s *Service) Cancel(ctx context.Context, caller *snapshot.Caller, id string) (*Call, error) {
	row, err := s.ownCall(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	if row, err = s.withdraw(ctx, row.ID); err != nil {
		return nil, err
	}
	return s.deliver(ctx, row)
}

// CancelRun withdraws every call of a workflow run that is still waiting.
func (s *Service) CancelRun(ctx context.Context, workspace, runID string) error {
	for before := ""; runID != ""; {
		rows, err := s.store.Calls(ctx, workspace, store.CallFilter{RunID: runID, Status: store.CallPending}, before, cancelledAtOnce)
		if len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			if _, err := s.withdraw(ctx, row.ID); err != nil && !errors.Is(err, ErrNotPending) {
				return err
			}
			before = row.ID
		}
	}
	return nil
}

func (s *Service) withdraw(ctx context.Context, callID string) (row *store.Call, err error) {
	err = s.transact(ctx, func(ctx context.Context, c *change) (err error) {
		if row, err = c.LockCall(ctx, callID); err != nil {
			return err
		}
		switch row.Status {
		case store.CallPending:
			return s.endUnanswered(ctx, c, row, store.GateCancelled)
		case store.CallApproved:
			return c.endCall(ctx, row, endings[store.GateCancelled], nil)
		case store.CallCancelled:
			return nil
		default:
			return ErrNotPending
		}
	})
	return row, err
}
