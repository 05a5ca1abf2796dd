package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

// ruleCount is how many rules are loaded. One in ten has a condition that every
// call must be checked against; the others are about other tools.
const ruleCount = 100

const configuration = `
users:
  - {email: admin@example.com, role: owner}
agents:
  - {name: bench, level: full}
sources:
  - name: up
    mcp: {url: %q}
    rules:
      - {name: hold, match: {tool: held}, actions: [{hold: {decide_from: [api]}}]}
      - {name: redact, match: {tool: redacted}, actions: [{redact: [card]}]}
%s
servers:
  - {name: main, sources: [up]}
`

// rig is the processes under measurement and the clients that call them.
type rig struct {
	*measureCmd
	dir       string
	helpers   []*driver.Process
	holdpoint *driver.Holdpoint

	direct, agent, approver driver.Client
}

func (r *rig) open(ctx context.Context) (err error) {
	if r.dir, err = os.MkdirTemp("", "holdpoint-bench-"); err != nil {
		return err
	}
	if r.direct, err = r.startHelper(ctx, "upstream"); err != nil {
		return err
	}
	h := &driver.Holdpoint{Binary: r.Holdpoint, Home: r.dir}
	if err := h.Serve(ctx); err != nil {
		return err
	}
	r.holdpoint = h
	if err := h.Apply(ctx, fmt.Sprintf(configuration, r.direct.URL+"/mcp", fillerRules())); err != nil {
		return err
	}
	password := rand.Text()
	if _, err := h.Run(ctx, password, "user", "set-password", "admin@example.com"); err != nil {
		return err
	}
	key, err := h.Run(ctx, "", "key", "create", "--user", "admin@example.com", "--agent", "bench")
	if err != nil {
		return err
	}
	token, err := h.Run(ctx, password, "token", "create", "--user", "admin@example.com", "--scope", "decide")
	r.agent, r.approver = driver.NewClient(h.URL, key), driver.NewClient(h.URL, token)
	return err
}

func fillerRules() string {
	var rules strings.Builder
	for i := 2; i < ruleCount; i++ {
		tool := fmt.Sprintf("other_%d", i)
		if i%10 == 5 {
			tool = "*"
		}
		fmt.Fprintf(&rules, "      - {name: rule %d, match: {tool: %q, when: \"args.amount > %d\"}, actions: [{deny: too much}]}\n", i, tool, 1000+i)
	}
	return rules.String()
}

// startHelper runs one of this program's hidden commands, and returns a client of it.
func (r *rig) startHelper(ctx context.Context, args ...string) (driver.Client, error) {
	self, err := os.Executable()
	if err != nil {
		return driver.Client{}, err
	}
	helper, err := driver.Start(exec.CommandContext(context.WithoutCancel(ctx), self, args...))
	if err != nil {
		return driver.Client{}, err
	}
	r.helpers = append(r.helpers, helper)
	url, err := helper.Await(ctx, `listening on (\S+)\n`)
	return driver.NewClient(url, ""), err
}

// stopHelper stops the helper that was started last.
func (r *rig) stopHelper() {
	last := len(r.helpers) - 1
	_ = r.helpers[last].Stop()
	r.helpers = slices.Delete(r.helpers, last, last+1)
}

func (r *rig) close() {
	if r.holdpoint != nil {
		_ = r.holdpoint.Stop()
	}
	for len(r.helpers) > 0 {
		r.stopHelper()
	}
	_ = os.RemoveAll(r.dir)
}
