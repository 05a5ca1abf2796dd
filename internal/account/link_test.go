package account_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/policy"
)

func TestSetupMakesOneOwner(t *testing.T) {
	t.Parallel()
	f := replica(t, storetest.URL(t))
	link, err := f.SetupLink(f.ctx)
	require.NoError(t, err)
	second, err := f.SetupLink(f.ctx)
	require.NoError(t, err)

	_, err = f.SetUp(f.ctx, secretOf(link), "not an address", password)
	require.Error(t, err)
	_, err = f.UseLink(f.ctx, secretOf(link), password)
	require.ErrorIs(t, err, account.ErrLinkEnded)
	outcomes := race(4, func() error { _, err := f.SetUp(f.ctx, secretOf(link), "Owner@example.com", password); return err })
	require.Equal(t, map[string]int{"": 1, "link_ended": 3}, outcomes, "the mistakes above did not use the link up")
	require.Equal(t, policy.RoleOwner, f.user(owner).Policy.Role)

	_, err = f.SetUp(f.ctx, secretOf(second), admin, password)
	require.ErrorIs(t, err, account.ErrLinkEnded)
	link, err = f.SetupLink(f.ctx)
	require.NoError(t, err)
	require.Nil(t, link)
}

func TestSetupLinkEndsWhenAnOwnerIsApplied(t *testing.T) {
	t.Parallel()
	f := replica(t, storetest.URL(t))
	link, err := f.SetupLink(f.ctx)
	require.NoError(t, err)
	f.save(&config.User{Email: owner, Role: policy.RoleOwner})
	_, err = f.SetUp(f.ctx, secretOf(link), admin, password)
	require.ErrorIs(t, err, account.ErrLinkEnded)
}

func TestInvitationWorksOnceAndResetEndsSessions(t *testing.T) {
	t.Parallel()
	f := start(t)
	const invited = "finance@example.com"
	link, err := f.Invite(f.ctx, f.browser(admin), &config.User{Email: invited})
	require.NoError(t, err)
	_, err = f.Invite(f.ctx, f.browser(admin), &config.User{Email: "Finance@example.com", Role: policy.RoleAdmin})
	require.Equal(t, "user_exists", codeOf(err))
	_, err = f.SetUp(f.ctx, secretOf(link), owner, password)
	require.ErrorIs(t, err, account.ErrLinkEnded, "an invitation cannot make an owner")

	outcomes := race(4, func() error { _, err := f.UseLink(f.ctx, secretOf(link), password); return err })
	require.Equal(t, map[string]int{"": 1, "link_ended": 3}, outcomes)
	session, err := f.signIn(invited, password)
	require.NoError(t, err)

	reset, err := f.CreateLink(f.ctx, f.browser(admin), invited)
	require.NoError(t, err)
	require.Equal(t, store.LinkReset, reset.Purpose)
	_, err = f.UseLink(f.ctx, secretOf(reset), "another password")
	require.NoError(t, err)
	_, err = f.BySession(f.ctx, session.Secret)
	require.ErrorIs(t, err, account.ErrUnauthenticated)
}

func TestLinkEnds(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*fixture){
		"with time":                func(f *fixture) { f.age("links", "expires_at") },
		"when withdrawn":           func(f *fixture) { require.NoError(f.t, f.WithdrawLink(f.ctx, dataDir, member)) },
		"when replaced":            func(f *fixture) { _, _ = f.CreateLink(f.ctx, dataDir, member) },
		"when a password is set":   func(f *fixture) { require.NoError(f.t, f.SetPassword(f.ctx, dataDir, member, password)) },
		"with its issuer's role":   func(f *fixture) { f.save(&config.User{Email: admin, Role: policy.RoleMember}) },
		"when it becomes an owner": func(f *fixture) { f.save(&config.User{Email: member, Role: policy.RoleOwner}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t)
			link, err := f.CreateLink(f.ctx, f.browser(admin), member)
			require.NoError(t, err)
			end(f)
			_, err = f.UseLink(f.ctx, secretOf(link), password)
			require.ErrorIs(t, err, account.ErrLinkEnded)
		})
	}
}
