package accounts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/identity"
)

type createToken struct {
	User    string           `placeholder:"EMAIL" help:"Whom the token acts as (default: the user of --token)."`
	Scope   []identity.Scope `required:"" placeholder:"read|manage|decide" help:"May be repeated. With decide, or with --token, the user's password is read from standard input."`
	Name    string           `help:"A label for lists."`
	Expires string           `placeholder:"30d" help:"How long the token works (default: until it is revoked)."`
	cli.Connection
}

func (c *createToken) Run(ctx context.Context, t *cli.Terminal) (err error) {
	request := struct {
		account.NewToken
		Password string `json:"password,omitempty"`
	}{NewToken: account.NewToken{Name: c.Name, User: c.User, Scopes: c.Scope}}
	if request.ExpiresAt, err = expiry(c.Expires); err != nil {
		return err
	}
	if c.Token != "" || slices.Contains(c.Scope, identity.Decide) {
		if request.Password, err = readPassword(t, "Password"); err != nil {
			return err
		}
	}
	return mint(ctx, t, &c.Connection, "/v1/tokens", request)
}

type listTokens struct{ Listing }

func (c *listTokens) Run(ctx context.Context, t *cli.Terminal) error {
	return list(ctx, t, &c.Listing, "/v1/tokens", []string{"ID", "NAME", "USER", "SCOPES"}, func(token account.Token) ([]string, account.Lifetime) {
		return []string{token.ID, cmp.Or(token.Name, "-"), token.User, strings.Trim(fmt.Sprint(token.Scopes), "[]")}, token.Lifetime
	})
}

type revokeToken struct{ Target }

func (c *revokeToken) Run(ctx context.Context, t *cli.Terminal) error {
	return c.revoke(ctx, t, "token")
}
