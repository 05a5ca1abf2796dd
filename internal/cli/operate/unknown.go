package operate

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/cli"
)

// ListUnknown is holdpoint unknown list.
type ListUnknown struct{ cli.Connection }

// Run prints a table.
func (c *ListUnknown) Run(ctx context.Context, t *cli.Terminal) error {
	calls, err := cli.List[struct {
		ID      string         `json:"id"`
		Tool    string         `json:"tool"`
		Agent   string         `json:"agent"`
		Reason  string         `json:"reason"`
		Since   time.Time      `json:"since"`
		Preview jsontext.Value `json:"preview"`
	}](ctx, &c.Connection, "/v1/unknown-calls")
	if err != nil {
		return err
	}
	rows := [][]string{{"ID", "SINCE", "AGENT", "TOOL", "REASON", "ARGUMENTS"}}
	for _, call := range calls {
		rows = append(rows, []string{call.ID, call.Since.Local().Format(time.DateTime), call.Agent, call.Tool, call.Reason, string(call.Preview)})
	}
	return t.Table(rows)
}

// RecordFinding is holdpoint unknown record.
type RecordFinding struct {
	ID     string `arg:"" help:"The call."`
	Status string `arg:"" enum:"succeeded,failed,not_run" help:"What the tool's own records show: succeeded, failed or not_run."`
	Note   string `help:"For the agent and the journal."`
	cli.Connection
}

// Run records the finding. Nothing is sent to the tool.
func (c *RecordFinding) Run(ctx context.Context, t *cli.Terminal) error {
	finding := map[string]string{"status": c.Status, "note": c.Note}
	if err := c.Do(ctx, http.MethodPost, cli.Path("v1", "unknown-calls", c.ID, "finding"), finding, nil); err != nil {
		return err
	}
	t.Say("%s is recorded as %s", c.ID, c.Status)
	return nil
}
