package service

import "log/slog"

// temporalLog passes on the Temporal SDK's warnings and errors. What it calls info is routine, and goes to debug.
type temporalLog struct{ *slog.Logger }

func (l temporalLog) Info(message string, keyvals ...any) { l.Debug(message, keyvals...) }
