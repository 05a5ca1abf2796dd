package manage_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/catalog"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/policy"
)

// base is what every test starts from. UPSTREAM stands for the address of the test's own MCP server.
const base = `users:
  - {email: Owner@Example.com, role: owner}
  - {email: admin@example.com, role: admin}
  - {email: member@example.com, groups: [finance]}
  - {email: other@example.com}
agents:
  - {name: support, level: supervised}
sources:
  - name: crm
    mcp: {url: "UPSTREAM", headers: {Authorization: "Bearer ${TOKEN}"}}
servers:
  - name: main
    sources: [crm]
    groups: [finance]
    rules:
      - {name: refunds, match: {tool: refund}, actions: [{hold: {approvers: ["group:finance"]}}]}
`

const token = "planted-credential"

var (
	support    = config.KindAgent.Ref("support")
	crm        = config.KindSource.Ref("crm")
	mainServer = config.KindServer.Ref("main")
	dataDir    = identity.DataDir(store.DefaultWorkspace)
)

type fixture struct {
	*manage.Service
	t        *testing.T
	database string
	store    *store.Store
	cache    *snapshot.Cache
	upstream *mcptest.Server

	owner, admin, member, other *identity.Person
}

func setUp(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{t: t, database: storetest.URL(t)}
	f.upstream = mcptest.New(t, mcptest.Tool{Name: "refund"}, mcptest.Tool{Name: "search", Annotations: mcptest.Read})
	f.start()
	f.mustApply(base)
	f.owner, f.admin, f.member, f.other = f.person("owner"), f.person("admin"), f.person("member"), f.person("other")
	return f
}

// start gives the fixture a replica of its own.
func (f *fixture) start() {
	f.store = storetest.Open(f.t, f.database)
	f.cache = catalog.New(f.store).Snapshots()
	f.Service = manage.New(f.store, f.cache, config.Senders{})
}

func (f *fixture) ctx() context.Context { return f.t.Context() }

func (f *fixture) now() *snapshot.Workspace { return f.cache.Workspace(store.DefaultWorkspace) }

func (f *fixture) person(name string) *identity.Person {
	return f.now().Users[name+"@example.com"].Person(policy.ChannelPortal, identity.Read, identity.Manage)
}

func (f *fixture) input(text string) config.Input {
	return config.Input{Name: "h.yaml", Text: strings.ReplaceAll(text, "UPSTREAM", f.upstream.URL), Env: map[string]string{"TOKEN": token}}
}

func (f *fixture) apply(by *identity.Person, text string) (*manage.Result, error) {
	return f.Apply(f.ctx(), by, f.input(text), false)
}

func (f *fixture) mustApply(text string) *manage.Result {
	f.t.Helper()
	result, err := f.apply(dataDir, text)
	require.NoError(f.t, err)
	return result
}

// save stores the one thing in a file as the API would, whatever its revision.
func (f *fixture) save(by *identity.Person, text string) (*manage.Result, error) {
	parsed, err := config.Parse(f.input(text))
	require.NoError(f.t, err)
	require.Empty(f.t, parsed.Problems)
	return f.Save(f.ctx(), by, parsed.Docs()[0], manage.AnyRevision)
}

func (f *fixture) mustSave(by *identity.Person, text string) *manage.Result {
	f.t.Helper()
	result, err := f.save(by, text)
	require.NoError(f.t, err)
	return result
}

// journal returns the management changes, newest first.
func (f *fixture) journal() (lines []string) {
	records, err := f.store.Records(f.ctx(), store.DefaultWorkspace, store.JournalFilter{Kind: "change"}, "", 1000)
	require.NoError(f.t, err)
	for _, record := range records {
		m := record.GetEvent().GetManagement()
		lines = append(lines, strings.Join(append([]string{record.GetEvent().GetUser(), m.GetAction(), m.GetResource(), m.GetName()}, m.GetFields()...), " "))
	}
	return lines
}

func changes(result *manage.Result) (lines []string) {
	for _, change := range result.Changes {
		lines = append(lines, string(change.Action)+" "+change.String())
	}
	return lines
}

func describe(details []fault.Detail) string {
	var lines []string
	for _, detail := range details {
		lines = append(lines, config.Describe(detail))
	}
	return strings.Join(lines, "\n")
}

// refused returns the details of a fault with the code.
func refused(t *testing.T, code string, err error, about ...any) string {
	t.Helper()
	f, ok := errors.AsType[*fault.Error](err)
	require.True(t, ok, "%v: want %s, got %v", about, code, err)
	require.Equal(t, code, f.Code, "%v: %v", about, err)
	return describe(f.Details)
}
