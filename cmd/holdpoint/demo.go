package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/pkg/browser"

	"github.com/holdpoint/holdpoint/apiserver/portal/connect"
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/telemetry"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/demo"
)

type demoCmd struct {
	Listen  string `default:"127.0.0.1:0" placeholder:"HOST:PORT" help:"Where to serve (default: a free port on this machine)."`
	Browser bool   `default:"true" negatable:"" help:"Open the waiting approval in a browser."`
}

func (c *demoCmd) Run(ctx context.Context, t *cli.Terminal) (err error) {
	dir, err := os.MkdirTemp("", "holdpoint-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	// Built here and not from flags, so that no HOLDPOINT_* variable points the demo at real data.
	server := serveCmd{
		Listen: c.Listen, throwaway: true,
		Backend: backend{database: database{DataDir: dir}, Drain: time.Second, Telemetry: telemetry.Flags{LogLevel: slog.LevelWarn}},
	}
	return server.serve(ctx, func(ctx context.Context, s *service.Service) error {
		staged, err := demo.Stage(ctx, s)
		if err != nil {
			return err
		}
		introduce(t, staged, s.Guard.URL(""), dir)
		if c.Browser {
			browser.Stdout, browser.Stderr = io.Discard, io.Discard
			// It may last as long as the browser does. Without one, the printed link serves.
			go func() { _ = browser.OpenURL(staged.Held.ApprovalURL) }()
		}
		call, err := staged.Outcome(ctx)
		if ctx.Err() != nil {
			return nil // Ctrl-C is how a demo ends
		}
		if err != nil {
			return err
		}
		t.Say("The agent was told: %s", call.Status)
		for _, detail := range []string{call.Note, string(call.Result)} {
			if detail != "" {
				t.Say("  %s", cli.Plain(detail))
			}
		}
		t.Say("See what happened at %s", s.Guard.URL("/activity"))
		return nil
	})
}

func introduce(t *cli.Terminal, staged *demo.Demo, url, dir string) {
	fmt.Fprint(t.Out, "A pretend support agent has just called a pretend shop through Holdpoint:\n\n")
	for _, call := range staged.Calls {
		t.Say("  %-22s %s", call.Tool, call.Status)
	}
	fmt.Fprintf(t.Out, `
The refund is waiting for you:

  %s
  Email:    %s
  Password: %s

Or decide it from another terminal, with approve or deny:

  %s gates approve %s --url %s --token %s

To try your own agent, connect an MCP client and ask it to refund order A-1042.
`, staged.Held.ApprovalURL, demo.Approver, staged.Password, os.Args[0], staged.Held.ApprovalID, url, staged.Token)
	for _, snippet := range connect.SnippetsFor(url, demo.Server, staged.Key)[:2] {
		fmt.Fprintf(t.Out, "\n%s (%s):\n%s\n", snippet.Client, snippet.Where, snippet.Text)
	}
	fmt.Fprintf(t.Out, "\nOther commands reach the demo with --data-dir %s\nCtrl-C stops it and deletes everything.\n\n", dir)
}
