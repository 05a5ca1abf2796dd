package account

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// usage is the keys that were used since the last flush, each with its first use, so that a call costs one map read.
type usage struct {
	mu   sync.RWMutex
	used map[string]time.Time
}

func (u *usage) note(keyID string) {
	u.mu.RLock()
	_, noted := u.used[keyID]
	u.mu.RUnlock()
	if noted {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.used == nil {
		u.used = map[string]time.Time{}
	}
	u.used[keyID] = time.Now()
}

func (u *usage) take() (ids []string, times []time.Time) {
	u.mu.Lock()
	used := u.used
	u.used = nil
	u.mu.Unlock()
	for keyID, at := range used {
		ids, times = append(ids, keyID), append(times, at)
	}
	return ids, times
}

func (s *Service) flushUsage(ctx context.Context) {
	if ids, times := s.usage.take(); len(ids) > 0 {
		if err := s.store.MarkKeysUsed(ctx, ids, times); err != nil {
			slog.Warn("the last use of keys could not be written", "error", err)
		}
	}
}
