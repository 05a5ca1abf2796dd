package manage_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const ownSource = `sources: [{name: mine, builtin: {kind: memory}`

func TestWhatAMemberMayNotDo(t *testing.T) {
	f := setUp(t)
	f.mustSave(f.member, ownSource+"}]")
	f.mustSave(f.member, `servers: [{name: own, sources: [mine]}]`)
	require.Equal(t, "member@example.com", f.now().Sources["mine"].Doc.Owner)
	version, dir := f.now().Version, t.TempDir()

	for _, text := range []string{
		`workspace: {enforcement: false}`,
		`agents: [{name: support, level: full}]`,
		`agents: [{name: new, level: full}]`,
		`users: [{email: member@example.com, role: admin, groups: [finance]}]`,
		`users: [{email: member@example.com, groups: [finance, approvers]}]`,
		`users: [{email: new@example.com}]`,
		`sources: [{name: crm, owner: member@example.com, builtin: {kind: memory}}]`,
		`servers: [{name: main, sources: [crm]}]`,
		`sources: [{name: new, mcp: {command: [touch, "` + filepath.Join(dir, "ran") + `"]}}]`,
		`sources: [{name: new, builtin: {kind: files, root: "` + dir + `"}}]`,
		`sources: [{name: new, builtin: {kind: http_client, allow_private: [localhost]}}]`,
		`sources: [{name: new, mcp: {url: "UPSTREAM"}}]`,
		`sources: [{name: new, tools: [{name: a, http: {url: "UPSTREAM"}}]}]`,
		ownSource + `, auth: {per_user: oauth, token_url: "UPSTREAM"}}]`,
		ownSource + `, target: {webhook: "UPSTREAM"}}]`,
		ownSource + `, rules: [{actions: [{webhook: {url: "UPSTREAM"}}]}]}]`,
		ownSource + `, trust_reads: true}]`,
		ownSource + `, capability: web_search}]`,
		ownSource + `, behaviours: {forget: read}}]`,
		ownSource + `, owner: admin@example.com}]`,
		`servers: [{name: own, sources: [mine], agent: support}]`,
		`servers: [{name: own, sources: [mine, crm]}]`,
		`servers: [{name: new, sources: [crm]}]`,
	} {
		_, err := f.save(f.member, text)
		refused(t, "admin_required", err, text)
		_, err = f.Apply(f.ctx(), f.member, f.input(text), true)
		refused(t, "admin_required", err, text)
		_, err = f.Diff(f.ctx(), f.member, f.input(text))
		refused(t, "admin_required", err, text)
	}
	for _, ref := range []config.Ref{crm, mainServer, support, config.KindUser.Ref("member@example.com")} {
		_, err := f.Delete(f.ctx(), f.member, ref, manage.AnyRevision)
		refused(t, "admin_required", err, ref)
	}
	for _, ref := range []config.Ref{config.Settings, support} {
		_, err := f.SetFrozen(f.ctx(), f.member, ref, false)
		refused(t, "admin_required", err, ref)
	}
	_, err := f.save(f.other, ownSource+"}]")
	refused(t, "admin_required", err)
	_, err = f.History(f.ctx(), f.member, mainServer)
	refused(t, "admin_required", err)

	require.Equal(t, version, f.now().Version)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
	f.mustSave(f.member, `users: [{email: member@example.com, name: Finance desk, groups: [finance]}]`)
}

func TestAMemberOwnsOnlySoMuch(t *testing.T) {
	f := setUp(t)
	text := "servers:\n"
	for i := range 100 {
		text += fmt.Sprintf("- name: s%d\n", i)
	}
	_, err := f.apply(f.member, text)
	require.NoError(t, err)
	_, err = f.save(f.member, ownSource+"}]")
	refused(t, "too_many", err)
}

func TestWhatAnAdminGaveAMemberDoesNotStretch(t *testing.T) {
	f := setUp(t)
	const given = `sources: [{name: given, owner: member@example.com, tools: [{name: a, http: {url: "UPSTREAM"}}]`
	f.mustSave(f.admin, given+"}]")
	f.mustSave(f.member, given+", rules: [{actions: [{deny: no}]}]}]")
	require.True(t, f.now().Sources["given"].MayReachPrivate(f.upstream.URL))

	f.mustSave(f.admin, `sources: [{name: trusted, owner: member@example.com, trust_reads: true, builtin: {kind: memory}}]`)
	f.mustSave(f.admin, `servers: [{name: lent, owner: member@example.com, sources: [crm], tools: [search], groups: [finance]}]`)
	f.mustSave(f.member, `servers: [{name: lent, sources: [crm, given], tools: [search], groups: [finance], on_pause: hold}]`)
	for _, text := range []string{
		given + `, target: {webhook: "UPSTREAM"}}]`,
		`sources: [{name: given, tools: [{name: a, http: {method: DELETE, url: "UPSTREAM"}}]}]`,
		`sources: [{name: trusted, trust_reads: true, builtin: {kind: http_client}}]`,
		`servers: [{name: lent, sources: [crm], groups: [finance]}]`,
		`servers: [{name: lent, sources: [crm], tools: [search]}]`,
	} {
		_, err := f.save(f.member, text)
		refused(t, "admin_required", err, text)
	}
}

func TestAnAdminsSaveDoesNotVouchForAMembersAddress(t *testing.T) {
	f := setUp(t)
	// A documentation address, which nothing dials here.
	const hook = "https://203.0.113.7/hook"
	f.mustSave(f.member, ownSource+`, target: {webhook: "`+hook+`"}}]`)
	f.mustSave(f.admin, ownSource+`, target: {webhook: "<stored>"}, rules: [{actions: [{webhook: {url: "UPSTREAM"}}]}]}]`)
	mine := f.now().Sources["mine"]
	require.Equal(t, hook, mine.Doc.Target.Webhook)
	require.False(t, mine.MayReachPrivate(hook))
	require.True(t, mine.MayReachPrivate(f.upstream.URL))

	f.mustSave(f.member, ownSource+`, rules: [{actions: [{webhook: {url: "`+hook+`"}}]}]}]`)
	f.mustSave(f.member, ownSource+"}]")
	_, err := f.RestoreRules(f.ctx(), f.member, mine.Doc.Ref(), 2, manage.AnyRevision)
	refused(t, "admin_required", err)
	for _, want := range []struct {
		version int32
		url     string
	}{{3, hook}, {2, f.upstream.URL}} {
		_, err = f.RestoreRules(f.ctx(), f.admin, mine.Doc.Ref(), want.version, manage.AnyRevision)
		require.NoError(t, err)
		require.Equal(t, []string{want.url}, f.now().Sources["mine"].Doc.URLs())
		require.Equal(t, want.url != hook, f.now().Sources["mine"].MayReachPrivate(want.url))
	}
}

func TestOnlyOwnersTouchOwnersAndTheLastOneStays(t *testing.T) {
	f := setUp(t)
	owner := config.KindUser.Ref("OWNER@example.com")
	for _, text := range []string{`users: [{email: admin@example.com, role: owner}]`, `users: [{email: owner@example.com, role: admin}]`} {
		_, err := f.save(f.admin, text)
		refused(t, "owner_required", err, text)
	}
	_, err := f.Delete(f.ctx(), f.admin, owner, manage.AnyRevision)
	refused(t, "owner_required", err)
	_, err = f.apply(f.admin, base)
	require.NoError(t, err, "naming an owner without changing them is fine")

	_, err = f.Delete(f.ctx(), dataDir, owner, manage.AnyRevision)
	refused(t, "last_owner", err)
	_, err = f.save(f.owner, `users: [{email: owner@example.com, role: admin}]`)
	refused(t, "last_owner", err)
	_, err = f.apply(f.owner, `users: [{email: owner@example.com, role: member}, {email: admin@example.com, role: owner}]`)
	require.NoError(t, err)

	_, err = f.save(f.owner, `agents: [{name: new}]`)
	refused(t, "admin_required", err, "the role counts as it is now, not as it was at sign-in")
}

func TestAMemberReadsOnlyWhatItTakesToConnect(t *testing.T) {
	f := setUp(t)
	listed := func(by *identity.Person, kind config.Kind) (docs []config.Doc) {
		items, err := f.List(f.ctx(), by, kind)
		require.NoError(t, err)
		for _, item := range items {
			docs = append(docs, item.Doc)
		}
		return docs
	}
	require.Equal(t, []config.Doc{&config.Server{Name: "main", Sources: []string{"crm"}}}, listed(f.member, config.KindServer))
	require.Equal(t, []config.Doc{&config.Source{Name: "crm"}}, listed(f.member, config.KindSource))
	require.Len(t, listed(f.member, config.KindUser), 1)
	require.Empty(t, listed(f.other, config.KindServer))
	require.Empty(t, listed(f.other, config.KindSource))
	require.Equal(t, config.Kept, listed(f.admin, config.KindSource)[0].(*config.Source).MCP.Headers["Authorization"])

	for _, ref := range []config.Ref{config.Settings, crm, config.KindUser.Ref("admin@example.com"), config.KindUser.Ref("nobody@example.com")} {
		_, err := f.Get(f.ctx(), f.other, ref)
		refused(t, "admin_required", err, ref)
	}
	file, err := f.Export(f.ctx(), f.member)
	require.NoError(t, err)
	require.Empty(t, file.Docs())

	reader := f.now().Users["admin@example.com"].Person(policy.ChannelAPI, identity.Read, identity.Decide)
	_, err = f.Diff(f.ctx(), reader, f.input(base))
	refused(t, "scope_required", err)
}

func TestWorkspacesShareNothing(t *testing.T) {
	f := setUp(t)
	require.NoError(t, f.store.SetPassword(f.ctx(), &store.Password{UserID: f.owner.UserID, Hash: "hash"}))
	refused(t, "owner_required", f.CreateWorkspace(f.ctx(), f.admin, "staging", ""))
	refused(t, "invalid_configuration", f.CreateWorkspace(f.ctx(), f.owner, "staging", "other@example.com"))
	refused(t, "invalid_configuration", f.CreateWorkspace(f.ctx(), dataDir, "staging", "not an address"))
	require.NoError(t, f.CreateWorkspace(f.ctx(), f.owner, "staging", ""))
	refused(t, "already_exists", f.CreateWorkspace(f.ctx(), dataDir, "staging", ""))

	founder := f.cache.Workspace("staging").Users["owner@example.com"].Person(policy.ChannelPortal, identity.Manage)
	passwords, err := f.store.Passwords(f.ctx(), []string{founder.UserID})
	require.NoError(t, err)
	require.Equal(t, "hash", passwords[0].Hash)
	_, err = f.Get(f.ctx(), founder, crm)
	refused(t, "not_found", err)
	_, err = f.apply(founder, `servers: [{name: main, sources: [crm]}]`)
	refused(t, "invalid_configuration", err)
	refused(t, "owner_required", f.CreateWorkspace(f.ctx(), founder, "third", ""))

	for by, want := range map[*identity.Person]int{f.owner: 2, dataDir: 2, f.admin: 1, founder: 1} {
		all, err := f.Workspaces(f.ctx(), by)
		require.NoError(t, err)
		require.Len(t, all, want)
	}
}
