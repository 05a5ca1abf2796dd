package account_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/policy"
)

func TestSessionFollowsItsUserUntilItEnds(t *testing.T) {
	t.Parallel()
	f := start(t)
	require.NoError(t, f.SetPassword(f.ctx, dataDir, admin, password))
	require.Equal(t, []string{"data directory set"}, f.changes("password"))
	session, err := f.signIn(" Admin@Example.com ", password)
	require.NoError(t, err)

	f.save(&config.User{Email: admin, Role: policy.RoleMember})
	person, err := f.BySession(f.ctx, session.Secret)
	require.NoError(t, err)
	require.Equal(t, policy.RoleMember, person.Role)

	require.NoError(t, f.SignOut(f.ctx, session.Secret))
	_, err = f.BySession(f.ctx, session.Secret)
	require.ErrorIs(t, err, account.ErrUnauthenticated)
	require.Equal(t, []string{admin + " sign_in", admin + " sign_out"}, f.changes("session"))

	session, err = f.signIn(admin, password)
	require.NoError(t, err)
	f.age("sessions", "expires_at")
	_, err = f.BySession(f.ctx, session.Secret)
	require.ErrorIs(t, err, account.ErrUnauthenticated)
}

func TestGuessesAreLimitedAlikeWhoeverExists(t *testing.T) {
	t.Parallel()
	f := start(t)
	other := replica(t, f.database)
	require.NoError(t, f.SetPassword(f.ctx, dataDir, admin, password))

	for _, email := range []string{admin, member, "nobody@example.com\x00"} {
		outcomes := race(14, func() error { _, err := f.signIn(email, "a wrong password"); return err })
		require.Equal(t, map[string]int{"wrong_password": 10, "too_many_attempts": 4}, outcomes, email)
	}
	_, err := other.signIn(admin, password)
	require.ErrorIs(t, err, account.ErrTooManyAttempts, "on every replica, and even when right")
	_, err = f.SignIn(f.ctx, "", admin, account.Proof{Password: password, Address: "192.0.2.2"})
	require.NoError(t, err, "the guesser has not locked the person out")

	f.age("attempts", "expires_at")
	for range 11 {
		_, err = f.signIn(admin, password)
		require.NoError(t, err, "right passwords do not count")
	}
}

func TestChangingAPasswordEndsOtherSessions(t *testing.T) {
	t.Parallel()
	f := start(t)
	require.NoError(t, f.SetPassword(f.ctx, dataDir, member, password))
	old, err := f.signIn(member, password)
	require.NoError(t, err)

	_, err = f.ChangePassword(f.ctx, old.Person, account.Proof{Password: "not the password"}, "another password")
	require.Equal(t, "wrong_password", codeOf(err))
	for _, unfit := range []string{"", "seven77", strings.Repeat("x", 1025)} {
		_, err = f.ChangePassword(f.ctx, old.Person, account.Proof{Password: password}, unfit)
		require.Equal(t, "invalid", codeOf(err))
	}
	renewed, err := f.ChangePassword(f.ctx, old.Person, account.Proof{Password: password}, "another password")
	require.NoError(t, err)

	_, err = f.BySession(f.ctx, old.Secret)
	require.ErrorIs(t, err, account.ErrUnauthenticated)
	_, err = f.BySession(f.ctx, renewed.Secret)
	require.NoError(t, err)
	_, err = f.signIn(member, password)
	require.ErrorIs(t, err, account.ErrWrongPassword)
}

func TestAPasswordOpensOnlyItsOwnWorkspace(t *testing.T) {
	t.Parallel()
	f := start(t)
	require.NoError(t, f.manage.CreateWorkspace(f.ctx, dataDir, "another", owner))
	require.NoError(t, f.SetPassword(f.ctx, dataDir, owner, password))
	require.NoError(t, f.SetPassword(f.ctx, identity.DataDir("another"), owner, "another password"))

	_, err := f.SignIn(f.ctx, "default", owner, account.Proof{Password: "another password"})
	require.ErrorIs(t, err, account.ErrWrongPassword)
	session, err := f.SignIn(f.ctx, "another", owner, account.Proof{Password: "another password"})
	require.NoError(t, err)
	require.Equal(t, "another", session.Person.Workspace)
	session, err = f.signIn(owner, password)
	require.NoError(t, err)
	require.Equal(t, "default", session.Person.Workspace)
}
