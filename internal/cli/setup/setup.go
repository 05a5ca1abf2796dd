// Package setup puts a coding agent behind Holdpoint.
//
// Nothing changes before the person agrees, and the client's files change only after Holdpoint has accepted
// everything. No value from those files is printed, and the key is written to none of them.
package setup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/manage"
)

// Init is holdpoint init.
type Init struct {
	Client string `arg:"" enum:"claude-code,cursor" help:"claude-code or cursor."`
	User   string `placeholder:"EMAIL" help:"Whom the agent's key acts for (default: the token's user, or the only owner)."`
	Yes    bool   `env:"-" help:"Do not ask before making the change."`
	DryRun bool   `help:"Show the change, and make none."`
	cli.Connection
}

// Run shows the change, asks, and makes it.
func (c *Init) Run(ctx context.Context, t *cli.Terminal) error {
	api, err := c.Connection.Client()
	if err != nil {
		return err
	}
	if api.Throwaway && !c.DryRun {
		return errors.New("this Holdpoint is a demo: when it stops, the client would lose its servers and every tool would be blocked; " +
			"run init against `holdpoint serve`, or add --dry-run to see what it would do")
	}
	p, err := c.plan(ctx, api, t.Getenv)
	if err != nil {
		return err
	}
	p.show(t)
	t.Warn("An agent with a shell that runs as the data directory's user can administer Holdpoint, and switch every rule off.")
	t.Warn("Run Holdpoint as another system user, or on another machine.")
	switch {
	case len(p.file.Docs()) == 0 && p.keyWorks && len(p.edited()) == 0:
		t.Say("%s is already set up.", c.Client)
		return nil
	case c.DryRun:
		t.Say("This was a dry run: nothing was changed.")
		return nil
	case !c.Yes && !agreed(ctx, t):
		return errors.New("nothing was changed; answer y, or give --yes")
	}

	if err := p.apply(ctx, api, t); err != nil {
		return fmt.Errorf("the client's settings were not changed: %w", err)
	}
	if err := p.write(t); err != nil {
		return err
	}
	t.Say("Done. Start %s again, and decide its calls at %s.", c.Client, api.URL())
	return nil
}

func agreed(ctx context.Context, t *cli.Terminal) bool {
	_, _ = fmt.Fprint(t.Err, "Make these changes? [y/N] ")
	// A read of standard input cannot be interrupted.
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(t.In).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return slices.Contains([]string{"y", "yes"}, line)
	case <-ctx.Done():
		return false
	}
}

func (p *plan) show(t *cli.Terminal) {
	for _, doc := range p.file.Docs() {
		t.Say("apply %s", doc.Ref())
	}
	if p.keyWorks {
		t.Say("keep the key in %s, unless it has stopped working", p.keyFile())
	} else {
		t.Say("make a key for %s, in %s", p.user, p.keyFile())
	}
	for _, file := range p.edited() {
		t.Say("edit %s", file.path)
		for _, line := range file.changes {
			t.Say("  %s", line)
		}
	}
	for _, note := range p.notes {
		t.Warn("note: %s", note)
	}
}

// apply makes the changes in Holdpoint.
func (p *plan) apply(ctx context.Context, api *cli.Client, t *cli.Terminal) error {
	if len(p.file.Docs()) > 0 {
		if err := p.applyFile(ctx, api, t); err != nil {
			return err
		}
	}
	if err := p.makeFolder(); err != nil || p.keyWorks {
		return err
	}
	return p.mintKey(ctx, api)
}

func (p *plan) applyFile(ctx context.Context, api *cli.Client, t *cli.Terminal) error {
	in, err := config.Read(p.name, strings.NewReader(config.YAML(p.file)), func(name string) string { return p.variables[name] })
	var result manage.Result
	if err = cli.Explain(err); err == nil {
		err = api.Do(ctx, http.MethodPost, "/v1/config/apply", in, &result)
	}
	// Nobody has seen this file, so its lines and indexes would tell them nothing.
	if refusal, ok := errors.AsType[*cli.Problem](err); ok && len(refusal.Errors) > 0 {
		for i, detail := range refusal.Errors {
			refusal.Errors[i] = p.file.ByName(detail)
		}
		refusal.Detail = config.Describe(refusal.Errors[0])
	}
	for _, warning := range result.Warnings {
		t.Warn("warning: %s", config.Describe(p.file.ByName(warning)))
	}
	return err
}

// write backs up every file before it replaces any.
func (p *plan) write(t *cli.Terminal) error {
	for _, file := range p.edited() {
		backup, err := file.backUp(p.folder, p.name)
		if err != nil {
			return err
		}
		if backup != "" {
			t.Say("backed up %s as %s", file.path, backup)
		}
	}
	for _, file := range p.edited() {
		if err := file.save(); err != nil {
			return err
		}
	}
	return nil
}
