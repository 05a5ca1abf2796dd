package notify

import (
	"context"
	"log/slog"
	"time"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/store"
)

// lateGap is the least time between two searches for gates to announce, however often the configuration changes.
const lateGap = 2 * time.Second

// announceLate queues, at the start and after each change of configuration, the notices of the gates that had nowhere to send.
func (s *Service) announceLate(ctx context.Context) {
	for ctx.Err() == nil {
		changed := s.policy.Changed()
		if err := s.queueUnannounced(ctx); err == nil {
			select {
			case <-ctx.Done():
			case <-changed:
			}
		} else {
			slog.Debug("the gates without a notice could not be read", "error", err) // The gate's sweep reports a database that is down.
		}
		loop.Sleep(ctx, lateGap)
	}
}

func (s *Service) queueUnannounced(ctx context.Context) error {
	for after := ""; ; {
		ids, err := s.store.UnannouncedGates(ctx, after, maxBatch)
		if len(ids) == 0 {
			return err
		}
		gates, err := s.gates.Notices(ctx, ids...)
		if err != nil {
			return err
		}
		for _, g := range gates {
			if _, err := s.queueRoutes(ctx, g, store.OccasionWaiting); err != nil {
				return err
			}
		}
		after = ids[len(ids)-1]
	}
}
