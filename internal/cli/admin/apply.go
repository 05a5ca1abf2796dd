package admin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/manage"
)

// FileFlag names a configuration file.
type FileFlag struct {
	File string `short:"f" required:"" env:"HOLDPOINT_FILE" placeholder:"FILE" help:"The configuration file, YAML or JSON; - is standard input."`
}

func (f FileFlag) read(t *cli.Terminal, getenv func(string) string) (in config.Input, err error) {
	if f.File == "-" {
		in, err = config.Read("stdin", t.In, getenv)
	} else {
		in, err = config.ReadFile(f.File, getenv)
	}
	return in, cli.Explain(err)
}

// send posts the file, with the variables and files that it names.
func (f FileFlag) send(ctx context.Context, t *cli.Terminal, conn *cli.Connection, path string) (*manage.Result, error) {
	in, err := f.read(t, t.Getenv)
	if err != nil {
		return nil, err
	}
	result := new(manage.Result)
	return result, conn.Do(ctx, http.MethodPost, path, in, result)
}

func report(t *cli.Terminal, label string, details []fault.Detail) {
	for _, detail := range details {
		t.Warn("%s: %s", label, config.Describe(detail))
	}
}

// Apply is holdpoint apply.
type Apply struct {
	FileFlag
	Force bool `env:"HOLDPOINT_FORCE" help:"Overwrite changes made elsewhere since the last apply. A freeze stays."`
	cli.Connection
}

// Run prints a line for each thing that changed.
func (c *Apply) Run(ctx context.Context, t *cli.Terminal) error {
	path := "/v1/config/apply"
	if c.Force {
		path += "?force=true"
	}
	result, err := c.send(ctx, t, &c.Connection, path)
	if err != nil {
		return err
	}
	for _, change := range result.Changes {
		if change.Action == manage.Create {
			t.Say("created %s", change.Ref)
		} else {
			t.Say("updated %s: %s", change.Ref, strings.Join(change.Fields, ", "))
		}
	}
	if len(result.Changes) == 0 {
		t.Say("no changes")
	}
	report(t, "overwritten", result.Conflicts)
	report(t, "warning", result.Warnings)
	return nil
}

// Diff is holdpoint diff.
type Diff struct {
	FileFlag
	ExitCode bool `env:"HOLDPOINT_EXIT_CODE" help:"Fail when apply would change something."`
	cli.Connection
}

// Run prints a unified diff of each thing that would change, and nothing when none would.
func (c *Diff) Run(ctx context.Context, t *cli.Terminal) error {
	result, err := c.send(ctx, t, &c.Connection, "/v1/config/diff")
	if err != nil {
		return err
	}
	for _, change := range result.Changes {
		name := change.String()
		for line := range strings.Lines(udiff.Unified(name+" (stored)", name+" (file)", asYAML(change.Before), asYAML(change.After))) {
			t.Say("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	report(t, "needs --force", result.Conflicts)
	report(t, "warning", result.Warnings)
	if len(result.Changes) == 0 {
		t.Warn("no changes")
	} else if c.ExitCode {
		return errors.New("the file differs from the stored configuration")
	}
	return nil
}

func asYAML(doc jsontext.Value) string {
	if len(doc) == 0 {
		return ""
	}
	return config.YAML(doc)
}

// Export is holdpoint export.
type Export struct {
	JSON bool `env:"HOLDPOINT_JSON" help:"Print JSON instead of YAML."`
	cli.Connection
}

// Run prints a file that apply accepts.
func (c *Export) Run(ctx context.Context, t *cli.Terminal) error {
	var file jsontext.Value
	if err := c.Do(ctx, http.MethodGet, "/v1/config", nil, &file); err != nil {
		return err
	}
	if c.JSON {
		return t.JSON(file)
	}
	_, err := t.Out.Write([]byte(config.YAML(file)))
	return err
}

// Validate is holdpoint validate.
type Validate struct {
	FileFlag
}

// Run needs none of the file's credentials, so it suits a pull request's checks.
func (c *Validate) Run(t *cli.Terminal) error {
	in, err := c.read(t, func(name string) string { return cmp.Or(t.Getenv(name), config.Unset) })
	if err != nil {
		return err
	}
	_, warnings, err := config.Validate(in)
	if err != nil {
		return cli.Explain(err)
	}
	report(t, "warning", warnings)
	t.Say("%s is valid", in.Name)
	return nil
}
