package telemetry

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
)

const formatJSON = "json"

// ErrLogged stands for an error that is already in the log. All that is left is to exit.
var ErrLogged = errors.New("the cause is in the log")

func (f *Flags) logger(to io.Writer, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == "Error" { // as Temporal's SDK spells it
			attr.Key = "error"
		}
		return attr
	}}
	if f.LogFormat == formatJSON {
		return slog.New(slog.NewJSONHandler(to, options))
	}
	return slog.New(slog.NewTextHandler(to, options))
}

// Announce tells whoever started the server something, at any log level: as a plain line, or in the log's JSON.
func (f *Flags) Announce(to io.Writer, line string) {
	if f.LogFormat == formatJSON {
		f.logger(to, slog.LevelInfo).Info(line)
	} else {
		_, _ = fmt.Fprintln(to, line)
	}
}

// Fatal returns the error that ends a server. With a JSON log it writes it there instead, and returns ErrLogged.
func (f *Flags) Fatal(err error) error {
	if err == nil || f.LogFormat != formatJSON {
		return err
	}
	f.logger(os.Stderr, slog.LevelError).Error("Holdpoint cannot go on", "error", err)
	return ErrLogged
}
