package service

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
)

// recoverDatabase makes a database that may have lost commits safe to serve from: whatever was open may since
// have run, and agents may repeat calls that it no longer remembers. So nothing runs until an admin says so.
func (s *Service) recoverDatabase(ctx context.Context) error {
	return s.Store.Recover(ctx, func() error {
		for _, w := range s.Policy.Workspaces() {
			if _, err := s.Manage.SetFrozen(ctx, identity.DataDir(w.Name), config.Settings, true); err != nil {
				return fmt.Errorf("freeze workspace %s: %w", w.Name, err)
			}
		}
		for _, end := range append(s.recoveries, s.Gate.AbandonOpen) {
			if err := end(ctx); err != nil {
				return fmt.Errorf("end what was open: %w", err)
			}
		}
		slog.Warn("the database was restored: every workspace is frozen, and calls that were open are unknown; " +
			"see `holdpoint unknown list`, and then `holdpoint unfreeze`")
		return nil
	})
}
