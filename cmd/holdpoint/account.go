package main

import "github.com/holdpoint/holdpoint/internal/cli/accounts"

type accountCommands = accounts.Commands
