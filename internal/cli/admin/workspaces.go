package admin

import (
	"context"
	"net/http"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/manage"
)

// Workspaces is holdpoint workspace.
type Workspaces struct {
	Create CreateWorkspace `cmd:"" help:"Create a workspace."`
	List   ListWorkspaces  `cmd:"" help:"List the workspaces."`
}

// CreateWorkspace is holdpoint workspace create.
type CreateWorkspace struct {
	Name  string `arg:"" help:"The new workspace's name."`
	Owner string `env:"HOLDPOINT_OWNER" placeholder:"EMAIL" help:"Its first owner. With a personal token, that is you."`
	cli.Connection
}

// Run creates the workspace.
func (c *CreateWorkspace) Run(ctx context.Context, t *cli.Terminal) error {
	c.Workspace = "" // It may already name the one that does not exist yet.
	if err := c.Do(ctx, http.MethodPost, "/v1/workspaces", map[string]string{"name": c.Name, "owner": c.Owner}, nil); err != nil {
		return err
	}
	t.Say("created workspace %s", c.Name)
	return nil
}

// ListWorkspaces is holdpoint workspace list.
type ListWorkspaces struct{ cli.Connection }

// Run prints one name on each line.
func (c *ListWorkspaces) Run(ctx context.Context, t *cli.Terminal) error {
	workspaces, err := cli.List[manage.Tenant](ctx, &c.Connection, "/v1/workspaces")
	for _, workspace := range workspaces {
		t.Say("%s", workspace.Name)
	}
	return err
}
