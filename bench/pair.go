package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/turns/modeltest"
)

const (
	// growth is how many times more of everything the large site has.
	growth = 100

	// What the small site has.
	baseTools  = 20
	baseUsers  = 5
	baseRules  = 2
	baseGates  = 200
	baseEvents = 10_000

	memberEmail    = "finance@example.com"
	requesterEmail = "support@example.com"
)

const siteConfiguration = `
users:
  - {email: admin@example.com, role: owner}
  - {email: finance@example.com, role: member}
  - {email: support@example.com, role: member}
%[3]s
agents:
  - {name: bench, level: full, server: main}
  - {name: talker, level: full, server: main, model: {url: "%[2]s/v1", name: scripted, api_key: %[7]s}}
%[4]s
sources:
  - name: up
    mcp: {url: "%[1]s/mcp"}
    rules:
      - {name: hold, match: {tool: held}, actions: [{hold: {someone_else: true, decide_from: [portal, api]}}]}
      - {name: ask finance, match: {tool: other_0}, actions: [{hold: {approvers: [finance@example.com]}}]}
      - {name: refuse, match: {tool: other_1}, actions: [{deny: not this one}]}
      - {name: pause, match: {tool: other_2, when: "args.amount < 0"}, actions: [{hold: {decide_from: [api]}}]}
  - name: wide
    mcp: {url: "%[2]s/tools/%[6]d/mcp"}
    rules:
%[5]s
  - name: api
    openapi:
      url: "%[2]s"
      document: |
        {"openapi": "3.1.0", "info": {"title": "Echo", "version": "1"}, "paths": {"/echo": {"post": {"operationId": "echo",
          "requestBody": {"content": {"application/json": {"schema": {"type": "object", "properties":
            {"amount": {"type": "number"}, "card": {"type": "string"}, "origin": {"type": "string"}, "lines": {"type": "array"}}}}}},
          "responses": {"200": {"description": "The body."}}}}}}
  - name: claude-code
    local: {tools: [{name: Write, behaviour: write}]}
servers:
  - {name: main, sources: [up, api]}
  - {name: claude-code, sources: [claude-code]}
  - {name: wide, sources: [wide]}
workflows:
  - {name: once, server: main, output: =steps.echo, nodes: [{id: echo, tool: up__echo, arguments: =input}]}
  - name: each
    server: main
    output: =steps.each
    nodes: [{id: each, for_each: {items: =input.items, nodes: [{id: echo, tool: up__other_2, arguments: =item}]}}]
`

// site is one of two installations that differ only in size. Each has its own PostgreSQL and Temporal.
type site struct {
	*driver.Holdpoint
	// scale is 1 or growth.
	scale         int
	configuration string

	// store and pool reach its database, for seeding.
	store *store.Store
	pool  *pgxpool.Pool

	// key belongs to the requester, and agent presents it.
	key                      string
	agent                    driver.Client
	admin, member, requester person

	// waiting is a pending call, once gates are seeded, and allowed how many calls were, once events are.
	waiting driver.Call
	allowed int
}

// pair returns the small site and the large one, after putting each through the seeds.
func (r *rig) pair(ctx context.Context, seeds ...func(*site, context.Context) error) (small, large *site, err error) {
	if r.sites == nil {
		if r.wide, err = r.startHelper(ctx, "wide"); err != nil {
			return nil, nil, err
		}
		for _, scale := range []int{1, growth} {
			s := &site{scale: scale}
			if err := r.openSite(ctx, s); err != nil {
				return nil, nil, err
			}
			r.sites = append(r.sites, s)
		}
	}
	for _, s := range r.sites {
		for _, seed := range seeds {
			if err := seed(s, ctx); err != nil {
				return nil, nil, err
			}
		}
	}
	return r.sites[0], r.sites[1], nil
}

func (r *rig) openSite(ctx context.Context, s *site) error {
	name, key := fmt.Sprint("site-", s.scale), secret.NewKey()
	url, err := r.database(ctx, name)
	if err != nil {
		return err
	}
	s.configuration = fmt.Sprintf(siteConfiguration, r.direct.URL, r.wide.URL,
		numbered(baseUsers*s.scale, "  - {email: member-#@example.com, role: member, groups: [staff]}\n"),
		numbered(s.scale, "  - {name: agent-#}\n"),
		numbered(baseRules*s.scale, "      - {name: rule #, match: {tool: tool_#, when: \"args.amount > 1000\"}, actions: [{deny: too much}]}\n"),
		baseTools*s.scale, modeltest.Key)
	if s.Holdpoint, err = r.install(ctx, name, s.configuration, "--database-url", url, "--encryption-key", base64.StdEncoding.EncodeToString(key)); err != nil {
		return err
	}
	if s.store, err = store.Open(ctx, url, key); err != nil {
		return err
	}
	if s.pool, err = pgxpool.New(ctx, url); err != nil {
		return err
	}
	r.stops = append(r.stops, func() error { s.store.Close(); s.pool.Close(); return nil })
	for email, p := range map[string]*person{adminEmail: &s.admin, memberEmail: &s.member, requesterEmail: &s.requester} {
		if *p, err = signIn(ctx, s.Holdpoint, email); err != nil {
			return err
		}
	}
	s.key, err = newKey(ctx, s.Holdpoint, requesterEmail, "bench")
	s.agent = driver.NewClient(s.URL, s.key)
	return err
}

// numbered repeats a text, with each # replaced by the number of the copy.
func numbered(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all.String()
}

// row is one piece of work, as each site is asked for it.
type row struct {
	name string
	work func(*site) work
}

// compare prints, for each row, what the large site takes against the small one.
func (r *rig) compare(ctx context.Context, small, large *site, rows ...row) error {
	for _, row := range rows {
		if err := r.contrast(ctx, row.name, r.brief(row.work(large)), "1/100", r.brief(row.work(small))); err != nil {
			return err
		}
	}
	return nil
}
