// Package clients has the commands that bring an MCP client to Holdpoint. Neither prints a secret.
package clients

// Commands is embedded in the command line.
type Commands struct {
	Connect Connect `cmd:"" help:"Serve one of Holdpoint's servers on standard input and output, for a client that speaks only stdio."`
	Import  Import  `cmd:"" help:"Turn an MCP client's list of servers into configuration."`
}
