package account_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
)

func TestWhoMayMakeAToken(t *testing.T) {
	t.Parallel()
	f := start(t)
	require.NoError(t, f.SetPassword(f.ctx, dataDir, member, password))
	everything := []identity.Scope{identity.Read, identity.Manage, identity.Decide}
	for name, c := range map[string]struct {
		by             *identity.Person
		user           string
		scope          identity.Scope
		password, want string
	}{
		"own browser":                       {f.browser(member), member, identity.Decide, "", ""},
		"data directory, to manage":         {dataDir, member, identity.Manage, "", ""},
		"data directory, to decide":         {dataDir, member, identity.Decide, "", "password_required"},
		"data directory with the password":  {dataDir, member, identity.Decide, password, ""},
		"data directory with a wrong one":   {dataDir, member, identity.Decide, "not the password", "wrong_password"},
		"a user who has no password":        {dataDir, admin, identity.Decide, password, "wrong_password"},
		"own token":                         {f.script(member, everything...), member, identity.Read, "", "password_required"},
		"own token with the password":       {f.script(member, identity.Read), member, identity.Decide, password, ""},
		"an owner's browser, for a member":  {f.browser(owner), member, identity.Read, "", "password_required"},
		"a member, for somebody else":       {f.browser(member), admin, identity.Read, "", "admin_required"},
		"a member, for somebody who is not": {f.browser(member), "nobody@example.com", identity.Read, "", "admin_required"},
		"a scope that does not exist":       {f.browser(member), member, "everything", "", "invalid"},
	} {
		_, err := f.CreateToken(f.ctx, c.by, account.NewToken{User: c.user, Scopes: []identity.Scope{c.scope}}, account.Proof{Password: c.password})
		require.Equal(t, c.want, codeOf(err), name)
	}
}

func TestNoTokenReachesAPassword(t *testing.T) {
	t.Parallel()
	f := start(t)
	token := f.script(owner, identity.Read, identity.Manage)
	require.Equal(t, "data_directory_required", codeOf(f.SetPassword(f.ctx, token, owner, password)))
	require.Equal(t, "data_directory_required", codeOf(f.SetPassword(f.ctx, f.browser(owner), member, password)))
	_, err := f.ChangePassword(f.ctx, token, account.Proof{}, password)
	require.Equal(t, "wrong_password", codeOf(err))
	_, err = f.CreateLink(f.ctx, token, member)
	require.Equal(t, "session_required", codeOf(err))
	_, err = f.Invite(f.ctx, token, &config.User{Email: "new@example.com"})
	require.Equal(t, "session_required", codeOf(err))
	_, err = f.CreateLink(f.ctx, f.browser(admin), owner)
	require.Equal(t, "owner_required", codeOf(err))
	_, err = f.CreateLink(f.ctx, f.browser(member), member)
	require.Equal(t, "admin_required", codeOf(err), "a borrowed browser cannot skip the old password")
}

func TestTokenIsNotedExpiresAndIsRevoked(t *testing.T) {
	t.Parallel()
	f := start(t)
	mint := func(expires *time.Time) *account.Token {
		token, err := f.CreateToken(f.ctx, f.browser(admin), account.NewToken{Scopes: []identity.Scope{identity.Manage}, ExpiresAt: expires}, account.Proof{})
		require.NoError(t, err)
		return token
	}
	lasting, expiring := mint(nil), mint(new(time.Now().Add(time.Hour)))
	person, err := f.ByToken(f.ctx, lasting.Secret)
	require.NoError(t, err)
	require.False(t, person.Can(identity.Decide))

	require.Equal(t, "token_not_found", codeOf(f.RevokeToken(f.ctx, f.browser(member), lasting.ID)))
	require.NoError(t, f.RevokeToken(f.ctx, f.browser(owner), lasting.ID))
	f.age("personal_tokens", "expires_at")
	for _, token := range []*account.Token{lasting, expiring} {
		_, err = f.ByToken(f.ctx, token.Secret)
		require.ErrorIs(t, err, account.ErrUnauthenticated)
	}

	tokens, err := f.Tokens(f.ctx, f.browser(admin), account.Page{Limit: 10})
	require.NoError(t, err)
	require.Equal(t, []account.Status{account.Expired, account.Revoked}, []account.Status{tokens[0].Status, tokens[1].Status})
	require.Nil(t, tokens[0].LastUsedAt)
	require.NotNil(t, tokens[1].LastUsedAt)
	tokens, err = f.Tokens(f.ctx, f.browser(member), account.Page{Limit: 10})
	require.NoError(t, err)
	require.Empty(t, tokens)
}
