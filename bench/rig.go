package main

import (
	"context"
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
      - {name: limit, match: {tool: limited}, actions: [{limit: {calls: 100000, per: 1s}}]}
%s
servers:
  - {name: main, sources: [up]}
`

// rig is the processes under measurement and the clients that call them.
type rig struct {
	*measureCmd
	dir string
	// stops end what was started, last first.
	stops []func() error

	holdpoint               *driver.Holdpoint
	direct, agent, approver driver.Client

	// sites and wide are started by the first group that needs them.
	sites []*site
	wide  driver.Client
}

func (r *rig) open(ctx context.Context) (err error) {
	if r.dir, err = os.MkdirTemp("", "holdpoint-bench-"); err != nil {
		return err
	}
	if r.direct, err = r.startHelper(ctx, "upstream"); err != nil {
		return err
	}
	if r.holdpoint, err = r.install(ctx, "main", r.configuration()); err != nil {
		return err
	}
	key, err := newKey(ctx, r.holdpoint, adminEmail, "bench")
	if err != nil {
		return err
	}
	admin, err := signIn(ctx, r.holdpoint, adminEmail)
	r.agent, r.approver = driver.NewClient(r.holdpoint.URL, key), admin.api
	return err
}

func (r *rig) configuration() string {
	return fmt.Sprintf(configuration, r.direct.URL+"/mcp", fillerRules())
}

func fillerRules() string {
	var rules strings.Builder
	for i := 3; i < ruleCount; i++ {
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
	r.stops = append(r.stops, helper.Stop)
	url, err := helper.Await(ctx, driver.Listening)
	return driver.NewClient(url, ""), err
}

// stopDownTo stops what was started last, until count things are left.
func (r *rig) stopDownTo(count int) {
	for _, stop := range slices.Backward(r.stops[count:]) {
		_ = stop()
	}
	r.stops = r.stops[:count]
}

func (r *rig) close() {
	r.stopDownTo(0)
	_ = os.RemoveAll(r.dir)
}
