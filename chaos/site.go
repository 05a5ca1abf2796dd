package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/holdpoint/holdpoint/chaos/check"
	"github.com/holdpoint/holdpoint/e2e/driver"
)

const (
	allowedTool   = "note"
	heldTool      = "pay"
	lapsingTool   = "pay_now"
	forbiddenTool = "wipe"

	admin = "admin@example.com"

	// keyCount spreads the agents over keys, because one key's holds open one at a time.
	keyCount = 4

	upstreamLog = "upstream.jsonl"
)

const configuration = `
users:
  - {email: admin@example.com, role: owner}
agents:
  - {name: load, level: full}
sources:
  - name: bank
    mcp: {url: "http://%s/mcp", timeout: 5s}
    rules:
      - {name: payments, match: {tool: pay}, actions: [{hold: {decide_from: [api]}}]}
      - {name: hurried payments, match: {tool: pay_now}, actions: [{hold: {decide_from: [api], expires: 2s}}]}
      - {name: never, match: {tool: wipe}, actions: [{deny: Not this.}]}
servers:
  - {name: main, sources: [bank]}
`

// site is a Holdpoint as its clients know it, the upstream behind it, and the evidence so far.
type site struct {
	dir       string
	upstream  *node
	installed []*driver.Holdpoint

	// doors are the replicas' URLs.
	doors []string
	keys  []string
	token string

	mu       sync.Mutex
	evidence check.Evidence
}

// onSite runs a trial in a new directory, and judges its evidence. The directory is kept if either fails.
func onSite(ctx context.Context, trial func(*site) error) error {
	dir, err := os.MkdirTemp("", "holdpoint-chaos-")
	if err != nil {
		return err
	}
	s := &site{dir: dir, upstream: upstreamNode(filepath.Join(dir, upstreamLog))}
	s.evidence = check.Evidence{Marker: "private-" + rand.Text(), Texts: map[string][]byte{}}
	if err = s.upstream.start(ctx); err == nil {
		err = trial(s)
	}
	_ = s.upstream.end(os.Kill)
	if err == nil {
		err = s.judge()
	}
	if err != nil {
		return &failure{err, dir}
	}
	return os.RemoveAll(dir)
}

// failure is a trial that went wrong, and where its logs are.
type failure struct {
	error
	dir string
}

func (f *failure) Error() string { return f.error.Error() + "; the logs are in " + f.dir }
func (f *failure) Unwrap() error { return f.error }

// configure applies the configuration and mints the credentials, by the command line.
func (s *site) configure(ctx context.Context, upstream string) error {
	h, password := s.installed[0], rand.Text()
	err := h.Apply(ctx, fmt.Sprintf(configuration, upstream))
	run := func(args ...string) (printed string) {
		if err == nil {
			printed, err = h.Run(ctx, password, args...)
		}
		return printed
	}
	run("user", "set-password", admin)
	for range keyCount {
		s.keys = append(s.keys, run("key", "create", "--user", admin, "--agent", "load"))
	}
	s.token = run("token", "create", "--user", admin, "--scope", "decide", "--scope", "read")
	return err
}

// keep leaves a process's output in the directory, where the search for the marker finds it.
func (s *site) keep(name string, output []byte) {
	if err := os.WriteFile(filepath.Join(s.dir, name+".out"), output, 0o600); err != nil {
		s.evidence.Texts[name] = output
	}
}
