package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/config"
)

// user returns whom the key is to act for.
func (c *Init) user(ctx context.Context, api *cli.Client, stored *config.File) (string, error) {
	if c.User == "" && c.Token != "" {
		var me struct {
			Email string `json:"email"`
		}
		err := api.Do(ctx, http.MethodGet, "/v1/me", nil, &me)
		return me.Email, err
	}
	var found []string
	for _, user := range stored.Users {
		if strings.EqualFold(user.Email, c.User) || c.User == "" && user.Role == "owner" {
			found = append(found, user.Email)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(stored.Users) == 0:
		return "", errors.New("the workspace has no user for the key to act for; make its owner first, in the portal or with apply")
	case c.User != "":
		return "", fmt.Errorf("the workspace has no user %s", cli.Plain(c.User))
	}
	return "", errors.New("say with --user whom the agent's key acts for")
}

// checkKey reports whether the key of an earlier run still works. A dry run supposes so, since using a key is recorded.
func (p *plan) checkKey(ctx context.Context, dryRun bool) (bool, error) {
	key, err := cli.Key("", p.keyFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if key == "" || dryRun {
		return key != "", nil
	}
	agent := cli.Connection{URL: p.url, Token: key}
	for _, server := range p.servers() {
		err := agent.Do(ctx, http.MethodGet, cli.Path("v1", "servers", server, "tools"), nil, nil)
		if problem, ok := errors.AsType[*cli.Problem](err); ok && problem.Status >= http.StatusUnauthorized && problem.Status <= http.StatusNotFound {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

// mintKey leaves no live key that it could not save.
func (p *plan) mintKey(ctx context.Context, api *cli.Client) error {
	var key account.Key
	request := account.NewKey{Name: p.name, User: p.user, Agent: p.name, Reach: account.Reach{Servers: p.servers()}}
	if err := api.Do(ctx, http.MethodPost, "/v1/keys", request, &key); err != nil {
		return err
	}
	if err := writePrivate(p.keyFile(), []byte(key.Secret+"\n")); err != nil {
		return errors.Join(err, api.Do(ctx, http.MethodDelete, cli.Path("v1", "keys", key.ID), nil, nil))
	}
	return nil
}
