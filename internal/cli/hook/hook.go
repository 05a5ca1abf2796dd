// Package hook puts a coding agent's own tools before Holdpoint.
//
// Claude Code runs the tool anyway when its hook times out, or exits with any code but 0 and 2. So this hook
// reads its own command line, keeps its own deadline, and exits with 0 only once it has written a decision.
package hook

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kong"

	"github.com/holdpoint/holdpoint/client"
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/netguard"
)

// Block is the exit code that stops the tool, and gives the model what was written to standard error.
const Block = 2

// Commands is the grammar of holdpoint hook. Only Main may run it.
type Commands struct {
	ClaudeCode claudeCode `cmd:"" help:"Answer a PreToolUse event of Claude Code, read from standard input."`
}

type claudeCode struct {
	URL     string        `default:"http://127.0.0.1:8080" help:"Holdpoint's address."`
	Key     string        `help:"The agent's key. Prefer --key-file or the variable: other users can see a command line."`
	KeyFile string        `placeholder:"FILE" help:"A file that holds the key. It wins over --key."`
	Server  string        `default:"claude-code" help:"The server to call."`
	Source  string        `default:"claude-code" help:"The local source that stands for Claude Code's tools."`
	Timeout time.Duration `default:"9m" help:"Withdraw the call and block after this long. Keep it 10s or more below the hook's timeout."`
	SkipMCP string        `name:"skip-mcp" env:"-" placeholder:"NAME" help:"Claude Code's name for the MCP server that is Holdpoint. Its calls are judged there, and not here too."`
	Prompt  bool          `help:"Leave a call that no person approved to Claude Code's own permission prompts too."`
}

// Main runs `holdpoint hook` with the arguments after it, and returns the exit code. The end of ctx blocks the tool.
func Main(ctx context.Context, args []string, term *cli.Terminal) int {
	if err := run(ctx, args, term); err != nil {
		term.Warn("Blocked, because Holdpoint gave no decision: %v", err)
		return Block
	}
	return 0
}

func run(ctx context.Context, args []string, term *cli.Terminal) error {
	var parsed Commands
	helped := false
	parser, err := kong.New(&parsed, kong.Name("holdpoint hook"), kong.DefaultEnvars("HOLDPOINT"),
		kong.Writers(term.Err, term.Err), kong.Exit(func(int) { helped = true }))
	if err != nil {
		return err
	}
	if _, err = parser.Parse(args); helped {
		return errors.New("only help was asked for")
	} else if err != nil {
		return err
	}
	command := &parsed.ClaudeCode
	door, err := command.connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, command.Timeout, fmt.Errorf("no answer came within %s", command.Timeout))
	defer cancel()
	return command.answer(ctx, door, term)
}

func (c *claudeCode) connect() (*client.Client, error) {
	key, err := cli.Key(c.Key, c.KeyFile)
	switch {
	case err != nil:
		return nil, err
	case key == "":
		return nil, errors.New("give the agent's key in --key-file or HOLDPOINT_KEY")
	case netguard.CheckURL(c.URL) != nil:
		return nil, errors.New("--url must be an http:// or https:// address")
	}
	return client.New(c.URL, key), nil
}
