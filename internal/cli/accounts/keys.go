package accounts

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/policy"
)

type createKey struct {
	User    string           `placeholder:"EMAIL" help:"Whom the key acts for (default: the token's user)."`
	Agent   string           `placeholder:"NAME" help:"The key's agent (default: the one that its server names)."`
	Server  []string         `placeholder:"NAME" help:"Only this server. May be repeated."`
	Tool    []string         `placeholder:"NAME" help:"Only this tool, as source__tool or a wildcard. May be repeated."`
	Ceiling policy.Behaviour `placeholder:"read|write|delete" help:"The highest behaviour that the key may call."`
	Surface policy.Surface   `placeholder:"NAME" help:"Where the agent talks to people. On slack, telegram and sms nobody can be asked."`
	Name    string           `help:"A label for lists."`
	Expires string           `placeholder:"90d" help:"How long the key works (default: until it is revoked)."`
	cli.Connection
}

func (c *createKey) Run(ctx context.Context, t *cli.Terminal) error {
	expires, err := expiry(c.Expires)
	if err != nil {
		return err
	}
	return mint(ctx, t, &c.Connection, "/v1/keys", account.NewKey{
		Name: c.Name, User: c.User, Agent: c.Agent, ExpiresAt: expires,
		Reach: account.Reach{Servers: c.Server, Tools: c.Tool, Ceiling: c.Ceiling, Surface: c.Surface},
	})
}

type listKeys struct{ Listing }

func (c *listKeys) Run(ctx context.Context, t *cli.Terminal) error {
	return list(ctx, t, &c.Listing, "/v1/keys", []string{"ID", "NAME", "USER", "AGENT", "SERVERS"}, func(k account.Key) ([]string, account.Lifetime) {
		return []string{k.ID, cmp.Or(k.Name, "-"), k.User, k.Agent, cmp.Or(strings.Join(k.Servers, ","), "all")}, k.Lifetime
	})
}

// Target is the arguments of a command on one key or token.
type Target struct {
	ID string `arg:"" help:"The id that list shows."`
	cli.Connection
}

func (c *Target) revoke(ctx context.Context, t *cli.Terminal, kind string) error {
	err := c.Do(ctx, http.MethodDelete, cli.Path("v1", kind+"s", c.ID), nil, nil)
	if err == nil {
		t.Warn("The %s is revoked.", kind)
	}
	return err
}

type rotateKey struct{ Target }

func (c *rotateKey) Run(ctx context.Context, t *cli.Terminal) error {
	return mint(ctx, t, &c.Connection, cli.Path("v1", "keys", c.ID, "rotate"), nil)
}

type revokeKey struct{ Target }

func (c *revokeKey) Run(ctx context.Context, t *cli.Terminal) error { return c.revoke(ctx, t, "key") }
