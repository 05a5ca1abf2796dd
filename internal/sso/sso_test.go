package sso_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/internal/sso"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

type fixture struct {
	*servicetest.Holdpoint
	t        *testing.T
	provider *mockoidc.MockOIDC
}

func start(t *testing.T) *fixture {
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	h := servicetest.Start(t, `users: [{email: owner@example.com, role: owner}, {email: kiosk@example.com, groups: [oncall]}]`, func(o *service.Options) {
		o.SignIn.OIDC = sso.Config{
			Issuer: provider.Issuer(), ClientID: provider.ClientID, ClientSecret: provider.ClientSecret, Scopes: []string{"groups"},
			Groups: map[string]string{"idp-finance": "finance"}, AdminGroup: "idp-admins",
		}
	})
	return &fixture{h, t, provider}
}

// visitProvider starts a sign-in and returns the browser, and the address that the provider sends it back to.
func (f *fixture) visitProvider(user *mockoidc.MockUser, tamper func(url.Values)) (*servicetest.Client, string) {
	left := f.Anonymous().Submit("/sign-in/oidc", "next", "/settings/keys").Want(http.StatusSeeOther)
	address := left.Location()
	query := address.Query()
	if tamper != nil {
		tamper(query)
	}
	f.provider.QueueUser(user)
	atProvider := f.Anonymous()
	atProvider.URL = f.provider.Addr()
	return f.Anonymous().Keeping(left), atProvider.Get(address.Path + "?" + query.Encode()).Want(http.StatusFound).Location().RequestURI()
}

func (f *fixture) signIn(user *mockoidc.MockUser) *servicetest.Response {
	browser, back := f.visitProvider(user, nil)
	return browser.Get(back)
}

func (f *fixture) me(user *mockoidc.MockUser) rest.Me {
	response := f.signIn(user).Want(http.StatusSeeOther)
	require.Equal(f.t, "/settings/keys", response.Location().Path)
	return servicetest.Decode[rest.Me](f.Anonymous().Keeping(response).Get("/v1/me").Want(http.StatusOK))
}

func verified(email string, groups ...string) *mockoidc.MockUser {
	return &mockoidc.MockUser{Subject: email, Email: email, EmailVerified: true, Groups: groups}
}

func TestMappedGroupsAndRoleFollowTheProvider(t *testing.T) {
	t.Parallel()
	f := start(t)
	me := f.me(verified("kiosk@example.com", "idp-finance", "idp-admins", "unmapped"))
	require.Equal(t, []string{"oncall", "finance"}, me.Groups)
	require.Equal(t, policy.RoleAdmin, me.Role)

	me = f.me(verified("kiosk@example.com", "finance"))
	require.Equal(t, []string{"oncall"}, me.Groups)
	require.Equal(t, policy.RoleMember, me.Role)

	require.Equal(t, policy.RoleOwner, f.me(verified("Owner@example.com")).Role)
	require.Equal(t, []string{"finance"}, f.me(verified("newcomer@example.com", "idp-finance")).Groups)
	require.Len(t, f.DataDir().Journal("user=identity+provider"), 3)
}

func TestWhoIsNotLetIn(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.me(verified("owner@example.com"))
	for says, user := range map[string]*mockoidc.MockUser{
		"is not a user here": verified("stranger@example.com", "unmapped"),
		"has not verified":   {Subject: "1", Email: "kiosk@example.com"},
		"your email address": verified("\u212Aiosk@example.com"),
		"another account":    {Subject: "2", Email: "owner@example.com", EmailVerified: true, Groups: []string{"idp-finance"}},
	} {
		require.Contains(t, f.signIn(user).Want(http.StatusForbidden).Body, says)
	}
	require.Empty(t, f.Policy.Workspace("default").Users["owner@example.com"].Doc.Groups)
}

func TestAnAnswerFitsOnlyItsOwnSignIn(t *testing.T) {
	t.Parallel()
	f := start(t)
	browser, _ := f.visitProvider(verified("owner@example.com"), nil)
	_, back := f.visitProvider(verified("kiosk@example.com"), nil)
	browser.Get(back).Want(http.StatusBadRequest)
	f.Anonymous().Get(back).Want(http.StatusBadRequest)

	browser, back = f.visitProvider(verified("owner@example.com"), func(query url.Values) { query.Set("nonce", "of another sign-in") })
	browser.Get(back).Want(http.StatusBadRequest)
}
