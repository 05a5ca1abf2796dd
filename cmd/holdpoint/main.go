// Command holdpoint runs and administers Holdpoint, an approval gateway for AI agents.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/admin"
	"github.com/holdpoint/holdpoint/internal/cli/operate"
)

type commands struct {
	Serve  serveCmd  `cmd:"" help:"Run Holdpoint, with its own PostgreSQL and Temporal unless you name others."`
	Worker workerCmd `cmd:"" help:"Run only the workers, beside replicas on an outside PostgreSQL and Temporal."`

	Demo     demoCommands        `embed:""`
	Admin    admin.Commands      `embed:""`
	Accounts accountCommands     `embed:""`
	Policy   policyCommands      `embed:""`
	MCP      mcpCommands         `embed:""`
	Notify   notifyCommands      `embed:""`
	Flows    flowCommands        `embed:""`
	Hook     hookCommands        `embed:""`
	Operate  operate.Commands    `embed:""`
	Maintain maintenanceCommands `embed:""`

	Completion kongplete.InstallCompletions `cmd:"" help:"Print the line that turns on completion in your login shell, if that is bash, zsh or fish."`
	Version    kong.VersionFlag             `env:"-" help:"Print the version."`
}

// release is set by the linker in a release build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func main() {
	exitAsHook()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal starts an orderly stop. A second one ends the process at once.
	context.AfterFunc(ctx, stop)
	parser := kong.Must(new(commands),
		kong.Name("holdpoint"), kong.Description("An approval gateway for AI agents."),
		kong.DefaultEnvars("HOLDPOINT"), kong.ConfigureHelp(kong.HelpOptions{NoExpandSubcommands: true}),
		kong.Vars{"version": version(), "data_dir": cli.DefaultDataDir},
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(cli.System()),
	)
	kongplete.Complete(parser)
	command, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	parser.FatalIfErrorf(command.Run())
}
