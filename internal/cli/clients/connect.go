package clients

import (
	"context"
	"errors"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/mcpbridge"
)

// Connect is the stdio bridge. It runs beside the agent, so it takes an agent's key and never the data directory.
type Connect struct {
	URL     string `env:"HOLDPOINT_URL" default:"http://127.0.0.1:8080" placeholder:"URL" help:"Holdpoint's address, or the whole address of a server's MCP endpoint."`
	Server  string `env:"HOLDPOINT_SERVER" default:"main" placeholder:"NAME" help:"The server whose tools the client gets."`
	Key     string `env:"HOLDPOINT_KEY" placeholder:"KEY" help:"The agent's key. Prefer the variable: other users can see a command line."`
	KeyFile string `env:"HOLDPOINT_KEY_FILE" placeholder:"FILE" help:"A file that holds the key. It wins over --key."`
}

// Run serves until the client closes standard input.
func (c *Connect) Run(ctx context.Context, t *cli.Terminal) error {
	key, err := cli.Key(c.Key, c.KeyFile)
	if err != nil {
		return err
	}
	if key == "" {
		return errors.New("set HOLDPOINT_KEY to a key from `holdpoint key create`")
	}
	endpoint := strings.TrimRight(c.URL, "/")
	if !strings.Contains(strings.Replace(endpoint, "://", "", 1), "/mcp/") {
		endpoint += cli.Path("mcp", c.Server)
	}

	// A read of standard input cannot be interrupted.
	ended := make(chan error, 1)
	go func() { ended <- mcpbridge.Run(ctx, endpoint, key, t.In, t.Out) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}
