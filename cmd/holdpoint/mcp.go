package main

type mcpCommands struct{}
