package main

import "github.com/holdpoint/holdpoint/internal/cli/runcmd"

type flowCommands struct {
	Runs runcmd.Runs `cmd:"" help:"Start, follow and cancel workflow runs."`
}
