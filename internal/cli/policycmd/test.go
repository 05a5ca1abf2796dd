package policycmd

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/whatif"
)

// Test is holdpoint policy test.
type Test struct {
	File    string   `short:"f" required:"" env:"HOLDPOINT_FILE" placeholder:"FILE" help:"The configuration file. Its credentials are not needed."`
	Cases   []string `arg:"" help:"Files of cases, YAML or JSON."`
	Verbose bool     `short:"v" env:"HOLDPOINT_VERBOSE" help:"Print the trace of cases that pass, too."`
}

// Run prints a line for each case, and fails if any case does.
func (c *Test) Run(ctx context.Context, t *cli.Terminal) error {
	in, err := config.ReadFile(c.File, func(name string) string { return cmp.Or(t.Getenv(name), config.Unset) })
	if err != nil {
		return cli.Explain(err)
	}
	tester, err := whatif.NewTester(ctx, in)
	if err != nil {
		return cli.Explain(err)
	}
	var ran, failed int
	for _, name := range c.Cases {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		outcomes, err := tester.Run(name, string(text))
		if err != nil {
			return cli.Explain(err)
		}
		for _, outcome := range outcomes {
			c.say(t, name, outcome)
			ran, failed = ran+1, failed+min(len(outcome.Failures), 1)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d cases failed", failed, ran)
	}
	t.Say("%d of %d cases passed", ran, ran)
	return nil
}

func (c *Test) say(t *cli.Terminal, file string, outcome whatif.Outcome) {
	label, remark := "ok  ", ""
	if len(outcome.Failures) > 0 {
		label = "FAIL"
	}
	if outcome.Assumed {
		remark = " (a rate or a webhook was taken to pass)"
	}
	t.Say("%s  %s: %s%s", label, file, outcome.Name, remark)
	for _, failure := range outcome.Failures {
		t.Say("      %s", failure)
	}
	if len(outcome.Failures) > 0 || c.Verbose {
		sayTrace(t, "      ", outcome.Trace)
	}
}
