// Package notifycmd is the command that sends a test notification through a running server.
package notifycmd

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/notify"
)

// Notify is holdpoint notify.
type Notify struct {
	Test Test `cmd:"" help:"Send a test to a saved target, and print how each part of it went."`
}

// Test is holdpoint notify test. Its variables are not those of key create, which would redirect it unnoticed.
type Test struct {
	Source string `xor:"thing" env:"HOLDPOINT_NOTIFY_SOURCE" placeholder:"NAME" help:"A source's target instead of the workspace's."`
	Server string `xor:"thing" env:"HOLDPOINT_NOTIFY_SERVER" placeholder:"NAME" help:"A server's target."`
	Agent  string `xor:"thing" env:"HOLDPOINT_NOTIFY_AGENT" placeholder:"NAME" help:"An agent's callback."`
	cli.Connection
}

func (c *Test) path() string {
	switch {
	case c.Source != "":
		return cli.Path("v1", "sources", c.Source, "target")
	case c.Server != "":
		return cli.Path("v1", "servers", c.Server, "target")
	case c.Agent != "":
		return cli.Path("v1", "agents", c.Agent, "callback")
	}
	return cli.Path("v1", "workspace", "target")
}

// Run fails if any part of the target does.
func (c *Test) Run(ctx context.Context, t *cli.Terminal) error {
	var reply struct {
		Items []notify.Delivery `json:"items"`
	}
	if err := c.Do(ctx, http.MethodPost, c.path()+"/test", nil, &reply); err != nil {
		return err
	}
	var failed error
	rows := [][]string{{"MEDIUM", "RECIPIENT", "OUTCOME"}}
	for _, d := range reply.Items {
		if rows = append(rows, []string{string(d.Medium), d.Recipient, cmp.Or(d.Problem, "sent")}); d.Problem != "" {
			failed = errors.New("the test did not reach everybody")
		}
	}
	return errors.Join(t.Table(rows), failed)
}
