// Package runcmd is holdpoint runs: the commands that start, read and cancel workflow runs over the API.
package runcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/cli"
)

// Runs is holdpoint runs.
type Runs struct {
	Start  Start  `cmd:"" help:"Start a workflow and print the run's id. This takes a personal token with the manage scope."`
	List   List   `cmd:"" help:"List the newest runs."`
	Show   Show   `cmd:"" help:"Show a run's nodes, what it waits for, and its output or its error."`
	Cancel Cancel `cmd:"" help:"Cancel a run and withdraw its gates."`
}

// run is what the commands print of the API's run.
type run struct {
	ID        string         `json:"id"`
	Workflow  string         `json:"workflow"`
	Version   int            `json:"version"`
	Status    string         `json:"status"`
	Message   string         `json:"message"`
	Requester string         `json:"requester"`
	CreatedAt time.Time      `json:"created_at"`
	Output    jsontext.Value `json:"output"`
	Error     jsontext.Value `json:"error"`
	Nodes     []part         `json:"nodes"`
	Gates     []part         `json:"gates"`
}

// sayValues prints what the API gives the starter only.
func (r *run) sayValues(t *cli.Terminal) {
	if r.Output != nil {
		t.Say("output %s", string(r.Output))
	}
	if r.Error != nil {
		t.Say("error %s", string(r.Error))
	}
}

// sayWaits prints the address of each pending gate that is not yet among those told, and adds it to them.
func (r *run) sayWaits(say func(format string, args ...any), told map[string]bool) {
	for _, g := range r.Gates {
		if g.Status == "pending" && !told[g.ID] {
			told[g.ID] = true
			say("waiting at %s", g.URL)
		}
	}
}

// part is a node or a gate.
type part struct {
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Status string `json:"status"`
	URL    string `json:"url"`
}

// Start is holdpoint runs start.
type Start struct {
	Workflow string `arg:"" help:"The workflow's name."`
	Input    string `env:"HOLDPOINT_INPUT" default:"{}" placeholder:"JSON" help:"The input, or - to read it from standard input."`
	Wait     bool   `env:"HOLDPOINT_WAIT" help:"Wait for the run to end, print its output or its error, and fail unless it succeeds."`
	cli.Connection
}

// Run starts the run.
func (c *Start) Run(ctx context.Context, t *cli.Terminal) (err error) {
	input := jsontext.Value(c.Input)
	if c.Input == "-" {
		if input, err = io.ReadAll(t.In); err != nil {
			return err
		}
	}
	if input.Kind() != '{' || !input.IsValid() {
		return errors.New("the input must be a JSON object")
	}
	var r run
	err = c.Do(ctx, http.MethodPost, cli.Path("v1", "workflows", c.Workflow, "runs"), map[string]jsontext.Value{"input": input}, &r)
	if problem, ok := errors.AsType[*cli.Problem](err); ok && problem.Code == "user_required" {
		return errors.New("a run is made as a user, so the data directory cannot start one: give --token, or set HOLDPOINT_TOKEN, with a personal token that has the manage scope")
	} else if err != nil {
		return err
	}
	if r.Workflow == "" {
		return fmt.Errorf("no run has started: the agent's call %s is %s", r.ID, r.Status)
	}
	t.Say("%s", r.ID)
	if !c.Wait {
		return nil
	}
	if err := c.await(ctx, t, &r); err != nil {
		return fmt.Errorf("stopped waiting, and run %s goes on: %w", r.ID, cmp.Or(context.Cause(ctx), err))
	}
	if r.sayValues(t); r.Status != "succeeded" {
		return fmt.Errorf("the run is %s. %s", r.Status, r.Message)
	}
	return nil
}

// await reads the run until it has ended, and says where each gate waits.
func (c *Start) await(ctx context.Context, t *cli.Terminal, r *run) error {
	for told := map[string]bool{}; r.Status == "running"; {
		if err := c.Do(ctx, http.MethodGet, cli.Path("v1", "runs", r.ID)+"?wait=2s", nil, r); err != nil {
			return err
		}
		r.sayWaits(t.Warn, told)
	}
	return nil
}

// List is holdpoint runs list.
type List struct {
	Workflow string `arg:"" optional:"" help:"Only the runs of this workflow."`
	cli.Connection
}

// Run prints the first page of runs.
func (c *List) Run(ctx context.Context, t *cli.Terminal) error {
	var page struct {
		Items []run `json:"items"`
	}
	if err := c.Do(ctx, http.MethodGet, "/v1/runs?workflow="+url.QueryEscape(c.Workflow), nil, &page); err != nil {
		return err
	}
	rows := [][]string{{"ID", "WORKFLOW", "VERSION", "STATUS", "FOR", "STARTED"}}
	for _, r := range page.Items {
		rows = append(rows, []string{r.ID, r.Workflow, strconv.Itoa(r.Version), r.Status, r.Requester, r.CreatedAt.Format(time.RFC3339)})
	}
	return t.Table(rows)
}

// Show is holdpoint runs show.
type Show struct {
	ID   string `arg:"" help:"The run's id."`
	JSON bool   `env:"HOLDPOINT_JSON" help:"Print every field, as JSON."`
	cli.Connection
}

// Run prints one run.
func (c *Show) Run(ctx context.Context, t *cli.Terminal) error {
	var raw jsontext.Value
	if err := c.Do(ctx, http.MethodGet, cli.Path("v1", "runs", c.ID), nil, &raw); err != nil {
		return err
	}
	if c.JSON {
		return t.JSON(raw)
	}
	var r run
	if err := json.Unmarshal(raw, &r); err != nil {
		return err
	}
	t.Say("%s, version %d: %s. %s", r.Workflow, r.Version, r.Status, r.Message)
	r.sayWaits(t.Say, map[string]bool{})
	r.sayValues(t)
	rows := [][]string{{"NODE", "KIND", "STATUS"}}
	for _, node := range r.Nodes {
		rows = append(rows, []string{node.ID, node.Kind, node.Status})
	}
	return t.Table(rows)
}

// Cancel is holdpoint runs cancel.
type Cancel struct {
	ID string `arg:"" help:"The run's id."`
	cli.Connection
}

// Run cancels the run.
func (c *Cancel) Run(ctx context.Context, t *cli.Terminal) error {
	err := c.Do(ctx, http.MethodPost, cli.Path("v1", "runs", c.ID, "cancel"), nil, nil)
	if err == nil {
		t.Say("cancelled %s", c.ID)
	}
	return err
}
