// Package loop waits and repeats in the background. Everything here returns when its context ends,
// and a run of failures costs one line of log, however long it lasts.
package loop

import (
	"context"
	"log/slog"
	"time"
)

// Sleep waits for d, and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool { return SleepOrWake(ctx, d, nil) }

// SleepOrWake is a Sleep that a receive from wake cuts short.
func SleepOrWake(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	case <-wake:
	}
	return ctx.Err() == nil
}

// Every runs step once a period, starting one period from now. The time that step takes is part of the period.
func Every(ctx context.Context, period time.Duration, complaint string, step func(context.Context) error) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	Until(ctx, 0, complaint, func() (bool, error) {
		select {
		case <-ctx.Done():
			return true, nil
		case <-ticker.C:
			return false, step(ctx)
		}
	})
}

// Until runs step at once and then after each pause, until it is done.
func Until(ctx context.Context, pause time.Duration, complaint string, step func() (done bool, err error)) {
	for failing := false; ; {
		done, err := step()
		if done || ctx.Err() != nil {
			return
		}
		if err != nil && !failing {
			slog.Warn(complaint, "error", err)
		}
		failing = err != nil
		if !Sleep(ctx, pause) {
			return
		}
	}
}
