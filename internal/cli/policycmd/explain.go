package policycmd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/whatif"
	"github.com/holdpoint/holdpoint/policy"
)

// Explain is holdpoint policy explain.
type Explain struct {
	Tool      string `arg:"" help:"The tool, as source__tool."`
	Arguments string `arg:"" optional:"" help:"Its arguments as a JSON object; - is standard input."`

	User   string `env:"HOLDPOINT_USER" placeholder:"EMAIL" help:"Whose call it is (default: yours, or that of a member of no group)."`
	Agent  string `env:"HOLDPOINT_AGENT" placeholder:"NAME" help:"The agent, if there is more than one."`
	Server string `env:"HOLDPOINT_SERVER" placeholder:"NAME" help:"The server, if more than one has the tool."`
	KeyID  string `env:"HOLDPOINT_KEY_ID" placeholder:"ID" help:"A key's id, which also gives the user and the agent."`
	Door   string `env:"HOLDPOINT_DOOR" default:"rest" help:"The door, such as rest or mcp."`
	Thread string `env:"HOLDPOINT_THREAD" placeholder:"ID" help:"The thread."`
	File   string `short:"f" env:"HOLDPOINT_FILE" placeholder:"FILE" help:"Answer as if this configuration file had been applied."`
	JSON   bool   `env:"HOLDPOINT_JSON" help:"Print JSON."`
	cli.Connection
}

// Run prints the trace and the answer. It succeeds whatever the answer is.
func (c *Explain) Run(ctx context.Context, t *cli.Terminal) error {
	question, err := c.question(t)
	if err != nil {
		return err
	}
	var e whatif.Explanation
	if err := c.Do(ctx, http.MethodPost, "/v1/policy/explain", question, &e); err != nil {
		return err
	}
	if c.JSON {
		return t.JSON(e)
	}
	t.Say("%s of %s on %s: behaviour %s, tier %s", e.Tool, e.Source, e.Server, e.Behaviour, e.Tier)
	t.Say("for %s, by %s", cmp.Or(e.User, "a member of no group"), cmp.Or(e.Agent, "a supervised agent"))
	sayTrace(t, "", e.Trace)
	t.Say("%s", e.Answer)
	if len(e.Trace) == 0 && e.Message != "" {
		t.Say("%s", e.Message)
	}
	if len(e.Changed) > 0 && e.Arguments != nil {
		t.Say("arguments after rules: %s", e.Arguments.JSON)
	}
	if len(e.Deciders) > 0 {
		t.Say("decided by: %s", strings.Join(e.Deciders, ", "))
	}
	for _, rule := range e.Assumed {
		t.Say("taken to pass: the rate or webhook of %s", rule)
	}
	return nil
}

func (c *Explain) question(t *cli.Terminal) (q whatif.Question, err error) {
	q.Caller = whatif.Caller{User: c.User, Agent: c.Agent, Server: c.Server, Door: policy.Door(c.Door), ThreadID: c.Thread, Key: &whatif.Key{ID: c.KeyID}}
	q.Tool, q.Arguments = c.Tool, jsontext.Value(cmp.Or(c.Arguments, "{}"))
	if c.Arguments == "-" {
		if q.Arguments, err = io.ReadAll(io.LimitReader(t.In, config.MaxFileSize)); err != nil {
			return q, err
		}
	}
	if !q.Arguments.IsValid() || q.Arguments.Kind() != '{' {
		return q, errors.New("the arguments must be one JSON object of at most 16 MiB, with no key twice")
	}
	if c.File != "" {
		in, err := config.ReadFile(c.File, t.Getenv)
		q.File = &in
		return q, cli.Explain(err)
	}
	return q, nil
}
