package main

import "github.com/holdpoint/holdpoint/internal/cli/clients"

type mcpCommands = clients.Commands
