package temporal

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"go.temporal.io/server/common/log/tag"
)

// logger passes on the server's errors and drops the rest. While its services
// start and stop they complain of each other's absence, so it drops those too.
type logger struct {
	serving atomic.Bool
}

func (*logger) Debug(string, ...tag.Tag) {}
func (*logger) Info(string, ...tag.Tag)  {}
func (*logger) Warn(string, ...tag.Tag)  {}

func (l *logger) Error(message string, tags ...tag.Tag) {
	if l.serving.Load() && !slices.ContainsFunc(tags, callerLeft) {
		slog.Warn("Temporal: "+message, attributes(tags)...)
	}
}

// callerLeft recognises a request that its caller gave up, as every stopping
// worker does. The server has turned the error into text by now.
func callerLeft(t tag.Tag) bool {
	return t.Key() == "error" && strings.HasSuffix(fmt.Sprint(t.Value()), context.Canceled.Error())
}

func (l *logger) DPanic(message string, tags ...tag.Tag) { l.Error(message, tags...) }

func (*logger) Panic(message string, tags ...tag.Tag) {
	slog.Error("Temporal: "+message, attributes(tags)...)
	panic(message)
}

// Fatal must not return: the server goes on as though it had ended the process.
func (*logger) Fatal(message string, tags ...tag.Tag) {
	slog.Error("Temporal: "+message, attributes(tags)...)
	os.Exit(1)
}

func attributes(tags []tag.Tag) []any {
	all := make([]any, len(tags))
	for i, t := range tags {
		all[i] = slog.Any(t.Key(), t.Value())
	}
	return all
}
