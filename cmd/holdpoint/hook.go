package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/hook"
)

// hookCommands only lists the hook in the help. It is run by exitAsHook.
type hookCommands struct {
	Hook struct{} `cmd:"" help:"Put a coding agent's own tools before Holdpoint: hook claude-code."`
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
