package operate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/journal"
)

// Checkpoint is holdpoint journal checkpoint.
type Checkpoint struct{ cli.Connection }

// Run prints the checkpoint as JSON.
func (c *Checkpoint) Run(ctx context.Context, t *cli.Terminal) error {
	var checkpoint journal.Checkpoint
	if err := c.Do(ctx, http.MethodPost, "/v1/journal/checkpoint", nil, &checkpoint); err != nil {
		return err
	}
	return t.JSON(checkpoint)
}

// Verify is holdpoint journal verify.
type Verify struct {
	Checkpoint string `placeholder:"FILE" help:"Also check against this output of journal checkpoint."`
	cli.Connection
}

// Run prints each finding, and fails if there is one.
func (c *Verify) Run(ctx context.Context, t *cli.Terminal) error {
	var body any
	if c.Checkpoint != "" {
		file, err := os.Open(c.Checkpoint)
		if err != nil {
			return err
		}
		defer file.Close()
		var checkpoint journal.Checkpoint
		text := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
		if json.UnmarshalRead(text, &checkpoint) != nil || checkpoint.Workspace == "" {
			return fmt.Errorf("%s is not the output of holdpoint journal checkpoint", c.Checkpoint)
		}
		body = checkpoint
	}
	var report journal.Report
	if err := c.Do(ctx, http.MethodPost, "/v1/journal/verify", body, &report); err != nil {
		return err
	}
	for _, finding := range report.Findings {
		t.Say("%s", finding)
	}
	if len(report.Findings) > 0 {
		return errors.New("the journal did not verify")
	}
	t.Say("The journal is intact. Events: %d. Seals: %d.", report.Events, report.Seals)
	return nil
}
