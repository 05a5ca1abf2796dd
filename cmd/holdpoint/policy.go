package main

import "github.com/holdpoint/holdpoint/internal/cli/policycmd"

type policyCommands struct {
	Policy policycmd.Policy `cmd:"" help:"Test, explain and replay policy, without calling a tool."`
}
