package policycmd

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/whatif"
	"github.com/holdpoint/holdpoint/policy"
)

// Replay is holdpoint policy replay.
type Replay struct {
	File     string          `short:"f" required:"" env:"HOLDPOINT_FILE" placeholder:"FILE" help:"The candidate configuration file."`
	Since    policy.Duration `env:"HOLDPOINT_SINCE" placeholder:"7d" help:"Only calls this recent."`
	Agent    string          `env:"HOLDPOINT_AGENT" placeholder:"NAME" help:"Only this agent's calls."`
	Limit    int             `env:"HOLDPOINT_LIMIT" default:"1000" help:"How many of the latest calls, up to 100000."`
	ExitCode bool            `env:"HOLDPOINT_EXIT_CODE" help:"Fail when any call would change."`
	JSON     bool            `env:"HOLDPOINT_JSON" help:"Print JSON."`
	cli.Connection
}

// Run prints the calls that would change, and then the counts.
func (c *Replay) Run(ctx context.Context, t *cli.Terminal) error {
	in, err := config.ReadFile(c.File, t.Getenv)
	if err != nil {
		return cli.Explain(err)
	}
	replay := whatif.Replay{Candidate: whatif.Candidate{File: &in}, Agent: c.Agent, Limit: c.Limit}
	if c.Since > 0 {
		replay.Since = time.Now().Add(-c.Since.Std())
	}
	var report whatif.Report
	if err := c.Do(ctx, http.MethodPost, "/v1/policy/replay", replay, &report); err != nil {
		return err
	}
	if c.JSON {
		err = t.JSON(report)
	} else {
		err = sayReport(t, &report)
	}
	if err == nil && c.ExitCode && report.Changed > 0 {
		return errors.New("the file would change recorded calls")
	}
	return err
}

func sayReport(t *cli.Terminal, report *whatif.Report) error {
	rows := [][]string{{"CALL", "WHEN", "AGENT", "TOOL", "CHANGES", "NOW", "WITH THE FILE"}}
	for _, change := range report.Changes {
		before := change.Before
		before.Rule = ""
		rows = append(rows, []string{
			change.CallID, change.At.Format(time.RFC3339), change.Agent, change.Tool, change.What, before.String(), change.After.String(),
		})
	}
	if len(report.Changes) > 0 {
		if err := t.Table(rows); err != nil {
			return err
		}
	}
	t.Say("%d calls: %d would change, %d would not, %d could not be judged", report.Calls, report.Changed, report.Unchanged, report.Unjudged+report.Gone)
	if report.Unjudged > 0 {
		t.Say("%d depend on arguments that were not kept; the workspace's keep_arguments keeps them from then on", report.Unjudged)
	}
	if report.Gone > 0 {
		t.Say("%d name a user, agent, server or tool that does not exist", report.Gone)
	}
	if report.Assumed > 0 {
		t.Say("%d met a rate or a webhook, which was taken to pass", report.Assumed)
	}
	if len(report.Changes) < report.Changed {
		t.Say("only the latest %d changes are listed", len(report.Changes))
	}
	if report.More {
		t.Say("there are older calls; raise --limit to include them")
	}
	return nil
}
