package account_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/policy"
)

func on(servers ...string) account.Reach { return account.Reach{Servers: servers} }

func TestWhoGetsWhichAgent(t *testing.T) {
	t.Parallel()
	f := start(t)
	for name, c := range map[string]struct {
		by   *identity.Person
		key  account.NewKey
		want string
	}{
		"a member gets the server's":      {f.browser(member), account.NewKey{Reach: on("main")}, "careful"},
		"and cannot pick another":         {f.browser(member), account.NewKey{Agent: "bold", Reach: on("main")}, "admin_required"},
		"nor borrow another server's":     {f.browser(member), account.NewKey{Agent: "bold", Reach: on("fast", "main")}, "admin_required"},
		"nor have every server":           {f.browser(member), account.NewKey{Agent: "careful"}, "admin_required"},
		"nor one that names no agent":     {f.browser(member), account.NewKey{Agent: "careful", Reach: on("bare")}, "admin_required"},
		"nor one outside their groups":    {f.browser(member), account.NewKey{Reach: on("finance")}, "server_not_open"},
		"nor one for somebody else":       {f.browser(member), account.NewKey{User: admin, Reach: on("main")}, "admin_required"},
		"an admin picks":                  {f.browser(admin), account.NewKey{User: member, Agent: "bold", Reach: on("main")}, "bold"},
		"even ahead of the user's group":  {f.browser(admin), account.NewKey{User: member, Reach: on("finance")}, "careful"},
		"a token needs to manage":         {f.script(admin, identity.Decide), account.NewKey{Agent: "bold"}, "scope_required"},
		"the data directory names a user": {dataDir, account.NewKey{Agent: "bold"}, "user_required"},
		"an unknown agent":                {f.browser(admin), account.NewKey{Agent: "nobody"}, "invalid"},
		"a misspelt surface":              {f.browser(admin), account.NewKey{Agent: "bold", Reach: account.Reach{Surface: "Slack"}}, "invalid"},
		"an expiry in the past":           {f.browser(admin), account.NewKey{Agent: "bold", ExpiresAt: new(time.Now())}, "invalid"},
		"a name that reorders text":       {f.browser(admin), account.NewKey{Agent: "bold", Name: "a\u202eb"}, "invalid"},
	} {
		key, err := f.CreateKey(f.ctx, c.by, c.key)
		if err != nil {
			require.Equal(t, c.want, codeOf(err), name)
		} else {
			require.Equal(t, c.want, key.Agent, name)
		}
	}
}

func TestKeyKeepsItsIdentityUntilRevoked(t *testing.T) {
	t.Parallel()
	f := start(t)
	other, by := replica(t, f.database), f.browser(admin)
	key, err := f.CreateKey(f.ctx, by, account.NewKey{Agent: "careful", Reach: account.Reach{Tools: []string{"a", "b"}, Ceiling: policy.BehaviourWrite}})
	require.NoError(t, err)
	_, err = other.ByKey(f.ctx, key.Secret)
	require.NoError(t, err, "a new key works on every replica at once")

	_, err = f.RotateKey(f.ctx, f.browser(member), key.ID)
	require.Equal(t, "key_not_found", codeOf(err))
	rotated, err := f.RotateKey(f.ctx, by, key.ID)
	require.NoError(t, err)
	_, err = f.ByKey(f.ctx, key.Secret)
	require.ErrorIs(t, err, snapshot.ErrBadKey)

	for _, wider := range []account.Reach{{Tools: []string{"a", "c"}}, {Tools: []string{"*"}}, {Ceiling: policy.BehaviourDelete}} {
		_, err = f.NarrowKey(f.ctx, by, key.ID, wider)
		require.Equal(t, "invalid", codeOf(err))
	}
	_, err = f.NarrowKey(f.ctx, by, key.ID, account.Reach{Servers: []string{"main"}, Tools: []string{"a"}})
	require.NoError(t, err)
	caller, err := f.ByKey(f.ctx, rotated.Secret)
	require.NoError(t, err)
	require.Equal(t, &policy.Key{ID: key.ID, Servers: []string{"main"}, Tools: []string{"a"}, Ceiling: policy.BehaviourWrite}, caller.Key)

	require.NoError(t, f.RevokeKey(f.ctx, by, key.ID))
	_, err = f.ByKey(f.ctx, rotated.Secret)
	require.ErrorIs(t, err, snapshot.ErrBadKey)
	_, err = f.RotateKey(f.ctx, by, key.ID)
	require.Equal(t, "key_ended", codeOf(err))

	keys, err := f.Keys(f.ctx, by, account.Page{Limit: 10})
	require.NoError(t, err)
	require.Equal(t, account.Revoked, keys[0].Status)
	require.NotNil(t, keys[0].LastUsedAt)
	require.Equal(t, []string{admin + " create", admin + " rotate", admin + " narrow", admin + " revoke"}, f.changes("key"))
}

func TestInternalKeyIsOnePerUserAndAgent(t *testing.T) {
	t.Parallel()
	f := start(t)
	by := f.browser(member)
	for server, agent := range map[string]string{"main": "careful", "bare": account.PortalAgent} {
		require.Equal(t, map[string]int{"": 4}, race(4, func() error { _, err := f.InternalCaller(f.ctx, by, server, ""); return err }))
		caller, err := f.InternalCaller(f.ctx, by, server, "")
		require.NoError(t, err)
		require.Equal(t, agent, caller.Agent.Doc.Name)
		require.Equal(t, policy.LevelSupervised, caller.Agent.Policy.Level)
		_, err = f.InternalCaller(f.ctx, by, server, "bold")
		require.Equal(t, "admin_required", codeOf(err))
		_, err = f.RotateKey(f.ctx, by, caller.Key.ID)
		require.Equal(t, "key_not_found", codeOf(err), "it can never be given a secret")
	}
	require.Len(t, f.changes("key"), 2)
}

func BenchmarkByKey(b *testing.B) {
	f := start(b)
	key, err := f.CreateKey(f.ctx, f.browser(admin), account.NewKey{Agent: "careful"})
	require.NoError(b, err)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := f.ByKey(f.ctx, key.Secret); err != nil {
			b.Fatal(err)
		}
	}
}
