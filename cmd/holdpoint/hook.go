package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/hook"
	"github.com/holdpoint/holdpoint/internal/cli/setup"
)

// hookCommands are for coding agents. Hook is only listed in the help, and is run by exitAsHook.
type hookCommands struct {
	Init setup.Init `cmd:"" help:"Put Claude Code or Cursor behind Holdpoint."`
	Hook struct{}   `cmd:"" help:"Put a coding agent's own tools before Holdpoint: hook claude-code."`
}

// exitAsHook runs `holdpoint hook` and exits, and returns for any other command. It comes before the shared
// command line, whose exit codes would let the tool run, and it catches every signal that asks it to stop.
func exitAsHook() {
	if len(os.Args) < 2 || os.Args[1] != "hook" {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	code := hook.Main(ctx, os.Args[2:], cli.System())
	stop()
	os.Exit(code)
}
