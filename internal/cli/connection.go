// Package cli is what the commands share: how they find a running Holdpoint, call its API and print.
//
// The data directory's token goes only to the address that the same directory gives, and no request
// follows a redirect.
package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/internal/netguard"
)

// DefaultDataDir is the data directory of serve and of every other command, unless another is named.
const DefaultDataDir = ".holdpoint"

// Connection is the flags that say which Holdpoint a command talks to. A command embeds it.
type Connection struct {
	DataDir   string `env:"HOLDPOINT_DATA_DIR" placeholder:"DIR" group:"Connection" help:"The data directory of a server on this machine (default .holdpoint)."`
	URL       string `env:"HOLDPOINT_URL" placeholder:"URL" group:"Connection" help:"The address of a server elsewhere."`
	Token     string `env:"HOLDPOINT_TOKEN" placeholder:"TOKEN" group:"Connection" help:"A personal token. Prefer the variable: other users can see a command line."`
	Workspace string `env:"HOLDPOINT_WORKSPACE" placeholder:"NAME" group:"Connection" help:"The workspace (default: the token's own, or default)."`
}

// Client returns a client for the server. With a data directory and a token, it acts as the token's owner.
func (c *Connection) Client() (*Client, error) {
	server := datadir.Server{URL: c.URL}
	if c.URL == "" {
		var err error
		if server, err = datadir.Find(cmp.Or(c.DataDir, DefaultDataDir)); err != nil {
			return nil, err
		}
	} else if netguard.CheckURL(c.URL) != nil {
		return nil, errors.New("--url must be an http:// or https:// address")
	}
	return &Client{
		url: strings.TrimRight(server.URL, "/"), token: cmp.Or(strings.TrimSpace(c.Token), server.Token), workspace: c.Workspace,
		Throwaway: server.Throwaway,
		http:      &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

// Do is Client.Do for a command that makes one request.
func (c *Connection) Do(ctx context.Context, method, path string, in, out any) error {
	client, err := c.Client()
	if err != nil {
		return err
	}
	return client.Do(ctx, method, path, in, out)
}
