package admin

import (
	"context"
	"net/http"

	"github.com/holdpoint/holdpoint/internal/cli"
)

// Freezable says what a freeze is of.
type Freezable struct {
	// The variable is not that of key create, which could narrow an emergency stop unnoticed.
	Agent string `env:"HOLDPOINT_FREEZE_AGENT" placeholder:"NAME" help:"One agent instead of the whole workspace."`
	cli.Connection
}

func (f *Freezable) set(ctx context.Context, t *cli.Terminal, action, state string) error {
	path, what := cli.Path("v1", "workspace", action), "the workspace"
	if f.Agent != "" {
		path, what = cli.Path("v1", "agents", f.Agent, action), "the agent "+f.Agent
	}
	if err := f.Do(ctx, http.MethodPost, path, nil, nil); err != nil {
		return err
	}
	t.Say("%s is %s", what, state)
	return nil
}

// Freeze is holdpoint freeze.
type Freeze struct{ Freezable }

// Run returns once the freeze is in force on the replica that took it.
func (c *Freeze) Run(ctx context.Context, t *cli.Terminal) error {
	return c.set(ctx, t, "freeze", "frozen")
}

// Unfreeze is holdpoint unfreeze.
type Unfreeze struct{ Freezable }

// Run lifts the freeze.
func (c *Unfreeze) Run(ctx context.Context, t *cli.Terminal) error {
	return c.set(ctx, t, "unfreeze", "not frozen")
}
