// Command holdpoint runs and administers Holdpoint, an approval gateway for AI agents.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // A schedule's time zone must mean the same on a replica that has no zone files.

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/accounts"
	"github.com/holdpoint/holdpoint/internal/cli/admin"
	"github.com/holdpoint/holdpoint/internal/cli/clients"
	"github.com/holdpoint/holdpoint/internal/cli/completion"
	"github.com/holdpoint/holdpoint/internal/cli/hook"
	"github.com/holdpoint/holdpoint/internal/cli/notifycmd"
	"github.com/holdpoint/holdpoint/internal/cli/operate"
	"github.com/holdpoint/holdpoint/internal/cli/policycmd"
	"github.com/holdpoint/holdpoint/internal/cli/runcmd"
	"github.com/holdpoint/holdpoint/internal/cli/setup"
	"github.com/holdpoint/holdpoint/internal/telemetry"
	"github.com/holdpoint/holdpoint/internal/version"
)

type commands struct {
	Serve  serveCmd  `cmd:"" help:"Run Holdpoint, with its own PostgreSQL and Temporal unless you name others."`
	Worker workerCmd `cmd:"" help:"Run only the workers, beside replicas on an outside PostgreSQL and Temporal."`

	Demo demoCmd `cmd:"" help:"Try Holdpoint: a throwaway workspace with a call already waiting."`

	Admin    admin.Commands    `embed:""`
	Accounts accounts.Commands `embed:""`
	Policy   policycmd.Policy  `cmd:"" help:"Test, explain and replay policy, without calling a tool."`
	Runs     runcmd.Runs       `cmd:"" help:"Start, follow and cancel workflow runs."`
	Notify   notifycmd.Notify  `cmd:"" help:"Test where notifications go."`

	Clients clients.Commands `embed:""`
	Init    setup.Init       `cmd:"" help:"Put Claude Code or Cursor behind Holdpoint."`
	// Hook is here for the help and for completion. exitAsHook runs it.
	Hook hook.Commands `cmd:"" help:"Put a coding agent's own tools before Holdpoint: hook claude-code."`

	Operate operate.Commands `embed:""`
	Restore restoreCmd       `cmd:"" help:"Load a backup into a new data directory or an empty database."`
	Recover recoverCmd       `cmd:"" help:"Make a database that may have lost commits safe to start on."`
	Rotate  rotateCmd        `cmd:"" name:"rotate-encryption-key" help:"Move the database to a new encryption key."`

	Completion completion.Script `cmd:"" help:"Print the script that completes these commands in bash, zsh or fish."`
	Version    kong.VersionFlag  `env:"-" help:"Print the version."`
}

func main() {
	exitAsHook()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal starts an orderly stop. A second one ends the process at once.
	context.AfterFunc(ctx, stop)
	parser := kong.Must(new(commands),
		kong.Name("holdpoint"), kong.Description("An approval gateway for AI agents."),
		kong.DefaultEnvars("HOLDPOINT"), kong.ConfigureHelp(kong.HelpOptions{NoExpandSubcommands: true}),
		kong.Vars{"version": version.Name, "data_dir": cli.DefaultDataDir},
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(cli.System()),
	)
	kongplete.Complete(parser)
	command, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	if err = command.Run(); errors.Is(err, telemetry.ErrLogged) {
		parser.Exit(1)
	}
	parser.FatalIfErrorf(err)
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
