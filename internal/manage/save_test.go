package manage_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// race runs do at once on two replicas, and returns how often it succeeded.
func (f *fixture) race(times int, do func(replica *manage.Service, i int) error, loserCode string) (won int) {
	second := *f
	second.start()
	errs := make([]error, times)
	var group sync.WaitGroup
	for i := range times {
		group.Go(func() { errs[i] = do([]*manage.Service{f.Service, second.Service}[i%2], i) })
	}
	group.Wait()
	for _, err := range errs {
		if err == nil {
			won++
		} else {
			refused(f.t, loserCode, err)
		}
	}
	require.NoError(f.t, f.cache.Refresh(f.ctx()))
	return won
}

func TestOfSavesOnOneRevisionOneWins(t *testing.T) {
	f := setUp(t)
	require.Equal(t, 1, f.race(10, func(replica *manage.Service, i int) error {
		_, err := replica.Save(f.ctx(), f.admin, &config.Agent{Name: "support", ApprovalExpires: policy.Duration(i + 1)}, 1)
		return err
	}, "stale_revision"))
	require.EqualValues(t, 2, f.now().Agents["support"].Revision)

	_, err := f.Save(f.ctx(), f.admin, &config.Agent{Name: "support"}, manage.Absent)
	refused(t, "already_exists", err)
	_, err = f.Delete(f.ctx(), f.admin, support, 1)
	refused(t, "stale_revision", err)
}

func TestEditsAtOnceAllLand(t *testing.T) {
	f := setUp(t)
	require.Equal(t, 10, f.race(10, func(replica *manage.Service, i int) error {
		_, err := manage.Edit(f.ctx(), replica, f.admin, crm, manage.AnyRevision, func(src *config.Source) error {
			src.Rules = append(src.Rules, policy.Rule{Name: fmt.Sprint("rule ", i), Actions: []policy.Action{{Truncate: 100}}})
			return nil
		})
		return err
	}, ""))
	require.Len(t, f.now().Sources["crm"].Doc.Rules, 10)
	require.Equal(t, "Bearer "+token, f.now().Sources["crm"].Doc.MCP.Headers["Authorization"])
}

func TestTwoOwnersCannotBothStepDown(t *testing.T) {
	f := setUp(t)
	f.mustSave(f.owner, `users: [{email: admin@example.com, role: owner}]`)
	require.Equal(t, 1, f.race(2, func(replica *manage.Service, i int) error {
		_, err := replica.Save(f.ctx(), dataDir, &config.User{Email: []string{"owner", "admin"}[i] + "@example.com"}, manage.AnyRevision)
		return err
	}, "last_owner"))
}

func TestAServerThatAnAgentRunsOnCannotBeRemoved(t *testing.T) {
	f := setUp(t)
	f.mustSave(f.admin, `agents: [{name: runner, server: main}]`)
	_, err := f.Delete(f.ctx(), f.admin, mainServer, manage.AnyRevision)
	refused(t, "in_use", err)
}

func TestDelete(t *testing.T) {
	f := setUp(t)
	_, err := f.Delete(f.ctx(), f.admin, crm, manage.AnyRevision)
	refused(t, "in_use", err)

	f.mustSave(f.member, ownSource+"}]")
	key := &store.Key{ID: "key_1", Kind: store.KeyInternal, Workspace: store.DefaultWorkspace, UserID: f.member.UserID, AgentID: f.now().Agents["support"].ID}
	require.NoError(t, f.cache.Change(f.ctx(), key.Workspace, func(q *store.Queries) error { return q.InsertKey(f.ctx(), key) }))
	require.Len(t, f.now().Callers, 1)

	result, err := f.Delete(f.ctx(), f.admin, config.KindUser.Ref("member@example.com"), 1)
	require.NoError(t, err)
	require.Equal(t, []string{"delete user member@example.com", "update source mine"}, changes(result))
	require.Contains(t, describe(result.Warnings), "server main: rules[0].actions[0].hold: nobody can decide this hold")
	require.Empty(t, f.now().Callers)
	require.Empty(t, f.now().Sources["mine"].Doc.Owner, "a new user with that address inherits nothing")
	_, err = f.List(f.ctx(), f.member, config.KindSource)
	refused(t, "unauthenticated", err)

	for _, ref := range []config.Ref{mainServer, crm} {
		_, err = f.Delete(f.ctx(), f.admin, ref, 1)
		require.NoError(t, err)
	}
	require.Equal(t, "admin@example.com delete source crm", f.journal()[0])
}

func TestRulesCanBeRestored(t *testing.T) {
	f := setUp(t)
	const server = `servers: [{name: main, sources: [crm], `
	f.mustSave(f.admin, server+`rules: [{actions: [{webhook: {url: "UPSTREAM", secret: "${TOKEN}"}}]}]}]`)
	f.mustSave(f.owner, server+`}]`)
	f.mustSave(f.owner, server+`on_pause: hold}]`)

	versions, err := f.History(f.ctx(), f.admin, mainServer)
	require.NoError(t, err)
	require.Len(t, versions, 3)
	require.Equal(t, "admin@example.com", versions[1].SavedBy)
	require.Equal(t, &policy.Webhook{URL: config.Kept, Secret: config.Kept}, versions[1].Rules[0].Actions[0].Webhook)

	_, err = f.RestoreRules(f.ctx(), f.admin, mainServer, 2, 3)
	refused(t, "stale_revision", err)
	_, err = f.RestoreRules(f.ctx(), f.admin, mainServer, 4, 4)
	refused(t, "version_not_found", err)
	_, err = f.RestoreRules(f.ctx(), f.admin, mainServer, 2, 4)
	require.NoError(t, err)
	restored := f.now().Servers["main"].Doc
	require.Equal(t, token, restored.Rules[0].Actions[0].Webhook.Secret)
	require.Equal(t, policy.OnPauseHold, restored.OnPause)
	require.Equal(t, "admin@example.com restore server main rules", f.journal()[0])
}

func TestOldVersionsOfRulesAreDropped(t *testing.T) {
	f := setUp(t)
	id := f.now().Servers["main"].ID
	require.NoError(t, f.store.Tx(f.ctx(), func(q *store.Queries) error {
		for i := range int32(store.KeptRuleVersions) {
			require.NoError(t, q.AddRuleVersion(f.ctx(), &store.RuleVersion{ItemID: id, Revision: i + 2, Rules: []byte("[]")}))
		}
		return nil
	}))
	kept, err := f.store.RuleVersions(f.ctx(), id, 1000, 1000)
	require.NoError(t, err)
	require.Len(t, kept, store.KeptRuleVersions)
	require.EqualValues(t, 2, kept[len(kept)-1].Revision)
}

func TestADocumentBuiltInCodeIsCheckedToo(t *testing.T) {
	f := setUp(t)
	_, err := f.Save(f.ctx(), f.admin, &config.User{Email: "a@example.com", Name: "\xff"}, manage.Absent)
	refused(t, "malformed", err)
	_, err = f.Save(f.ctx(), f.admin, &config.Agent{Name: "a\x00"}, manage.Absent)
	refused(t, "invalid_configuration", err)
	_, err = f.Check(f.ctx(), f.admin, &config.Agent{Name: "new", Level: "ful"}, manage.Absent)
	require.Equal(t, `level: unknown value "ful"; did you mean "full"?`, refused(t, "invalid_configuration", err))
}
