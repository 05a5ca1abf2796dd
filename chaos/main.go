// Command chaos tries to make the real holdpoint binary break its promises, and fails if it does.
//
// It starts every process that it harms, on loopback and in a temporary directory. Package check judges each trial.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var cli struct {
		Run       runCmd       `cmd:"" default:"withargs" help:"Put replicas under mixed load and seeded faults."`
		Unclaimed unclaimedCmd `cmd:"" help:"Show that the checker fails on a build without the claim."`
		Soak      soakCmd      `cmd:"" help:"Check that memory and goroutines stay flat under steady load."`
		Upgrade   upgradeCmd   `cmd:"" help:"Finish the calls that an earlier commit left pending."`
		Upstream  upstreamCmd  `cmd:"" hidden:""`
	}
	command := kong.Parse(&cli, kong.BindTo(ctx, (*context.Context)(nil)))
	command.FatalIfErrorf(command.Run())
}
