// Command holdpoint runs and administers Holdpoint, an approval gateway for AI agents.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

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

	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal starts an orderly stop. A second one ends the process at once.
	context.AfterFunc(ctx, stop)
	command := kong.Parse(new(commands),
		kong.Name("holdpoint"), kong.Description("An approval gateway for AI agents."),
		kong.DefaultEnvars("HOLDPOINT"), kong.ConfigureHelp(kong.HelpOptions{NoExpandSubcommands: true}),
		kong.Vars{"version": version(), "data_dir": cli.DefaultDataDir},
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(cli.System()),
	)
	command.FatalIfErrorf(command.Run())
}
