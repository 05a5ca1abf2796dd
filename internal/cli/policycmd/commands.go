// Package policycmd is holdpoint policy: the commands that ask what policy would say, and change nothing.
package policycmd

import (
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/policy"
)

// Policy is holdpoint policy.
type Policy struct {
	Test    Test    `cmd:"" help:"Run files of cases against a configuration file, with no server."`
	Explain Explain `cmd:"" help:"Show what would happen to one call, step by step."`
	Replay  Replay  `cmd:"" help:"Show what a configuration file would change among recorded calls."`
}

func sayTrace(t *cli.Terminal, indent string, trace []policy.Step) {
	for _, step := range trace {
		t.Say("%s%2d  %s", indent, step.Number, step.Text)
	}
}
