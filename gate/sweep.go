package gate

import (
	"context"
	"errors"
	"time"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	sweepEvery = time.Second
	sweepBatch = 500
)

// sweep ends what is overdue. A gate's workflow normally expires it first; this covers a Temporal that is down,
// and calls whose sender died.
func (s *Service) sweep(ctx context.Context) {
	loop.Every(ctx, sweepEvery, "overdue calls could not be ended", func(ctx context.Context) error {
		return errors.Join(sweepOver(ctx, s.store.OverdueGates, s.expire), sweepOver(ctx, s.store.OverdueCalls, s.endOverdue))
	})
}

func sweepOver(ctx context.Context, list func(context.Context, int) ([]string, error), end func(context.Context, string) error) error {
	ctx, cancel := context.WithTimeout(ctx, store.PassTimeout)
	defer cancel()
	ids, err := list(ctx, sweepBatch)
	for _, id := range ids {
		if ctx.Err() == nil {
			err = errors.Join(err, end(ctx, id))
		}
	}
	return err
}

// expire ends a gate if it is pending past its deadline.
func (s *Service) expire(ctx context.Context, gateID string) error {
	err := s.transact(ctx, func(ctx context.Context, c *change) error {
		_, row, err := c.LockGate(ctx, gateID)
		if err != nil || row.GateID != gateID {
			return err
		}
		return s.endUnanswered(ctx, c, row, store.GateExpired)
	})
	if errors.Is(err, ErrGateEnded) {
		return nil
	}
	return err
}

// endOverdue ends a call whose approval was never claimed or whose lease has run out.
func (s *Service) endOverdue(ctx context.Context, callID string) error {
	return s.transact(ctx, func(ctx context.Context, c *change) error {
		row, err := c.LockCall(ctx, callID)
		if err != nil || !row.Overdue {
			return err
		}
		if row.InFlight() {
			return c.endCall(ctx, row, abandoned, nil)
		}
		return c.endCall(ctx, row, unclaimed, nil)
	})
}

// Trim deletes the calls, gates and journal events that are past their workspace's retention.
func (s *Service) Trim(ctx context.Context) error {
	err := s.store.TrimLapsed(ctx)
	for _, w := range s.policy.Workspaces() {
		settings := w.Settings.Doc
		err = errors.Join(err, s.store.TrimCalls(ctx, w.Name, time.Now().Add(-settings.KeepGatesFor())))
		if keep := settings.JournalRetention.Std(); keep > 0 {
			err = errors.Join(err, s.chain.Trim(ctx, w.Name, time.Now().Add(-keep)))
		}
	}
	return err
}
