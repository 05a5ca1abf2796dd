package manage_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/policy"
)

func TestApplyMakesToolsCallableAndIsIdempotent(t *testing.T) {
	f := setUp(t)
	tool := f.now().Servers["main"].Tool("crm__refund")
	require.NotNil(t, tool)
	_, err := tool.Source.Conn.Call(f.ctx(), &source.Request{Tool: tool.Def, Arguments: []byte("{}")})
	require.NoError(t, err)
	require.Equal(t, "Bearer "+token, f.upstream.Calls()[0].Header.Get("Authorization"))
	require.Equal(t, policy.RoleOwner, f.owner.Role)
	require.Contains(t, f.journal(), "data directory create user owner@example.com email role")

	version, events := f.now().Version, f.journal()
	again := f.mustApply(base)
	require.Empty(t, again.Changes)
	require.Contains(t, describe(again.Warnings), "h.yaml:12: servers[0].target: holds here have nowhere to send")
	require.Equal(t, version, f.now().Version)
	require.Equal(t, events, f.journal())
}

func TestApplyIsAllOrNothing(t *testing.T) {
	f := setUp(t)
	text := strings.Replace(base, "supervised", "full", 1)
	events := f.journal()

	_, err := f.apply(dataDir, strings.Replace(text, "tool: refund", "tool: refnd", 1))
	require.Contains(t, refused(t, "invalid_configuration", err), `h.yaml:16: servers[0].rules[0].match.tool: "refnd" matches no tool`)

	// The agent is written before the server, whose history then cannot be.
	storetest.Exec(t, f.database, "DROP TABLE rule_versions")
	_, err = f.apply(dataDir, strings.Replace(text, "tool: refund", "tool: search", 1))
	require.Error(t, err)
	require.NoError(t, f.cache.Refresh(f.ctx()))
	require.Equal(t, policy.LevelSupervised, f.now().Agents["support"].Policy.Level)
	require.Equal(t, events, f.journal())
}

func TestApplyTouchesOnlyWhatTheFileNames(t *testing.T) {
	f := setUp(t)
	f.mustSave(f.admin, `agents: [{name: support, level: supervised, approval_expires: 1h}]`)
	f.mustSave(f.admin, `agents: [{name: second}]`)

	require.Equal(t, []string{"update agent support"}, changes(f.mustApply(`agents: [{name: support, level: full}]`)))
	require.Equal(t, "1h", f.now().Agents["support"].Doc.ApprovalExpires.String())
	require.Len(t, f.now().Agents, 2)
	require.Len(t, f.now().Users, 4)

	// A field that leaves the file is cleared, because the file had set it.
	f.mustApply(`agents: [{name: support}]`)
	require.Equal(t, policy.LevelSupervised, f.now().Agents["support"].Policy.Level)
	require.Equal(t, "1h", f.now().Agents["support"].Doc.ApprovalExpires.String())

	f.mustApply(`users: [{email: OTHER@example.com, role: admin}]`)
	require.Equal(t, policy.RoleAdmin, f.person("other").Role, "a default is nobody's change")

	result := f.mustApply(`sources: [{name: crm, builtin: {kind: memory}}]`)
	require.Nil(t, f.now().Sources["crm"].Doc.MCP)
	require.Contains(t, describe(result.Warnings), "removes the stored credential")
	require.Contains(t, describe(result.Warnings), `server main: rules[0].match.tool: "refund" matches no tool`)
}

func TestApplyDoesNotOverwriteAChangeMadeElsewhere(t *testing.T) {
	f := setUp(t)
	f.mustSave(f.admin, `agents: [{name: support, level: read_only}]`)
	_, err := f.Delete(f.ctx(), f.admin, config.KindUser.Ref("other@example.com"), manage.AnyRevision)
	require.NoError(t, err)

	_, err = f.apply(dataDir, base)
	details := refused(t, "changed_elsewhere", err)
	require.Contains(t, details, "h.yaml:5: users[3]: the user other@example.com was removed after the last apply")
	require.Contains(t, details, "h.yaml:7: agents[0].level: was set elsewhere; admin@example.com last saved")
	require.Equal(t, policy.LevelReadOnly, f.now().Agents["support"].Policy.Level)

	diff, err := f.Diff(f.ctx(), dataDir, f.input(base))
	require.NoError(t, err)
	require.Equal(t, details, describe(diff.Conflicts))

	forced, err := f.Apply(f.ctx(), dataDir, f.input(base), true)
	require.NoError(t, err)
	require.Equal(t, []string{"create user other@example.com", "update agent support"}, changes(forced))
	require.NotEqual(t, f.other.UserID, f.person("other").UserID, "nothing of the removed user passes to the new one")

	// A file that takes up the change is no conflict, and is the new starting point.
	f.mustSave(f.admin, `agents: [{name: support, level: read_only}]`)
	require.Empty(t, f.mustApply(`agents: [{name: support, level: read_only}]`).Changes)
	f.mustApply(`agents: [{name: support, level: full}]`)

	f.mustSave(f.member, `sources: [{name: squatted, builtin: {kind: memory}}]`)
	_, err = f.apply(dataDir, `sources: [{name: squatted, mcp: {url: "UPSTREAM"}}]`)
	refused(t, "changed_elsewhere", err)
}

func TestOnlyAFileThatFrozeCanUnfreeze(t *testing.T) {
	f := setUp(t)
	for _, ref := range []config.Ref{config.Settings, support} {
		_, err := f.SetFrozen(f.ctx(), f.admin, ref, true)
		require.NoError(t, err)
	}
	require.Equal(t, []string{"admin@example.com freeze agent support frozen", "admin@example.com freeze workspace settings frozen"}, f.journal()[:2])
	const thaw = "workspace: {frozen: false}\nagents: [{name: support, level: full}]"
	for _, force := range []bool{false, true, true} {
		result, err := f.Apply(f.ctx(), dataDir, f.input(thaw), force)
		require.NoError(t, err)
		require.Equal(t, 2, strings.Count(describe(result.Warnings), "stays frozen"))
	}
	f.mustSave(f.admin, `agents: [{name: support, level: full, frozen: false}]`)
	require.True(t, f.now().Policy.Frozen)
	require.True(t, f.now().Agents["support"].Policy.Frozen)

	_, err := f.SetFrozen(f.ctx(), f.admin, config.Settings, false)
	require.NoError(t, err)
	require.False(t, f.now().Policy.Frozen)
	f.mustApply("workspace: {frozen: true}")
	require.True(t, f.now().Policy.Frozen)
	require.Contains(t, describe(f.mustApply(thaw).Warnings), "this lifts the freeze")
	require.False(t, f.now().Policy.Frozen)
}

func TestExportRoundTripsWithoutCredentials(t *testing.T) {
	f := setUp(t)
	f.mustSave(f.admin, `workspace: {enforcement: false, target: {webhook: "https://hooks.example.com/${TOKEN}"}}`)
	file, err := f.Export(f.ctx(), f.admin)
	require.NoError(t, err)
	exported := config.YAML(file)
	require.NotContains(t, exported, token)
	require.Empty(t, f.mustApply(exported).Changes)
	require.Equal(t, "Bearer "+token, f.now().Sources["crm"].Doc.MCP.Headers["Authorization"])

	var reached atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer elsewhere.Close()
	_, err = f.Apply(f.ctx(), f.admin, f.input(strings.Replace(exported, f.upstream.URL, elsewhere.URL, 1)), true)
	require.Contains(t, refused(t, "invalid_configuration", err), "sources[0].mcp.headers.Authorization: must be given again")

	// The OAuth client's secret would go wherever the new address says, although the file does not name auth.
	f.mustSave(f.admin, `sources: [{name: own, mcp: {url: "UPSTREAM"}, auth: {per_user: oauth, client_secret: "${TOKEN}"}}]`)
	_, err = f.Apply(f.ctx(), f.admin, f.input(`sources: [{name: own, mcp: {url: "`+elsewhere.URL+`"}}]`), true)
	require.Contains(t, refused(t, "invalid_configuration", err), "auth.client_secret: must be given again")
	require.False(t, reached.Load())

	_, err = f.apply(f.admin, strings.Replace(exported, "Authorization: ", "Authorization: Bearer ", 1))
	require.Contains(t, refused(t, "invalid_configuration", err), "stands for the whole value")

	for _, table := range []string{"config_items", "rule_versions"} {
		require.NotContains(t, strings.Join(storetest.Strings(t, f.database, "SELECT encode(sealed, 'escape') FROM "+table), ""), token)
	}
}

func TestDiffWritesNothingAndShowsNoCredential(t *testing.T) {
	f := setUp(t)
	version := f.now().Version
	diff, err := f.Diff(f.ctx(), f.admin, f.input(strings.Replace(base, "${TOKEN}", "second-${TOKEN}", 1)))
	require.NoError(t, err)
	require.Equal(t, []string{"update source crm"}, changes(diff))
	require.Contains(t, string(diff.Changes[0].After), "<new value>")
	whole, err := json.Marshal(diff)
	require.NoError(t, err)
	require.NotContains(t, string(whole), token)
	require.NoError(t, f.cache.Refresh(f.ctx()))
	require.Equal(t, version, f.now().Version)
}

func TestASourceThatIsDownIsSavedAndListedByTheNextApply(t *testing.T) {
	f := setUp(t)
	var up atomic.Bool
	late := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		f.upstream.ServeHTTP(w, r)
	}))
	defer late.Close()
	text := `sources: [{name: late, mcp: {url: "` + late.URL + `/mcp"}, rules: [{match: {tool: refund}, actions: [{deny: no}]}]}]`
	require.Contains(t, describe(f.mustApply(text).Warnings), "its tools cannot be listed")
	require.False(t, f.now().Sources["late"].Listed)

	up.Store(true)
	require.Empty(t, f.mustApply(text).Warnings)
	require.Len(t, f.now().Sources["late"].Tools, 2)
}
