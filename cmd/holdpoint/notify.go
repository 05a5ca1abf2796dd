package main

import "github.com/holdpoint/holdpoint/internal/cli/notifycmd"

type notifyCommands struct {
	Notify notifycmd.Notify `cmd:"" help:"Test where notifications go."`
}
