package signin_test

import (
	"net/http"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/sso"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const owner = "owner@example.com"

func choosePassword(b *portaltest.Browser, again, button string) {
	b.Fill("Password", servicetest.Password)
	b.Fill("Password again", again)
	b.Click(button)
}

func TestFromFirstStartToAnInvitedMember(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, "")
	link, err := h.Accounts.SetupLink(t.Context())
	require.NoError(t, err)
	scanned := h.Anonymous().Get(link.Path).Want(http.StatusOK)
	require.Empty(t, scanned.Header.Get("Set-Cookie"))

	b := portaltest.Open(t, h, "")
	b.Go("/")
	b.See("Holdpoint has no owner yet")
	b.Go(link.Path)
	b.Fill("Email", owner)
	choosePassword(b, "something else", "Create the owner")
	b.See("The two passwords are not the same.")
	b.Check("setup")
	choosePassword(b, servicetest.Password, "Create the owner")
	b.See(owner, "Owner")

	b.Go("/settings/users")
	b.Fill("Email", "member@example.com")
	b.Click("Invite")
	b.See("Send this link to member@example.com")
	invitation := portaltest.Eval[string](b, `document.querySelector("#secret pre").innerText`)
	b.Click("Sign out")
	b.See("You are signed out.")

	h.Anonymous().Get(invitation[len(h.URL):]).Want(http.StatusOK)
	b.Go(invitation)
	b.Check("invitation")
	choosePassword(b, servicetest.Password, "Join")
	b.See("member@example.com", "Member")
	b.Go(invitation)
	b.See("This link has been used")
}

func TestALinkLandsOnItsCardAfterEitherSignIn(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	h := servicetest.Start(t, `
users: [{email: `+owner+`, role: owner}]
agents: [{name: support}]
sources:
  - name: bank
    mcp: {url: "`+mcptest.New(t, mcptest.Tool{Name: "pay"}).URL+`"}
    rules: [{name: payments, match: {tool: pay}, actions: [{hold: {approvers: ["`+owner+`", "group:finance"]}}]}]
servers: [{name: main, sources: [bank]}]`, func(o *service.Options) {
		o.SignIn.OIDC = sso.Config{
			Issuer: provider.Issuer(), ClientID: provider.ClientID, ClientSecret: provider.ClientSecret, Label: "Example ID",
			Scopes: []string{"groups"}, Groups: map[string]string{"accounting": "finance"},
		}
	})
	h.SetPassword(owner)
	card := h.Key(owner, "support").Call("main", "bank__pay", `{"invoice": "INV-204"}`).ApprovalURL

	b := portaltest.Open(t, h, "")
	b.Go(card)
	b.Fill("Email", owner)
	b.Fill("Password", "not the password")
	b.Click("Sign in")
	b.See("The email address or the password is wrong.")
	b.Check("sign-in")
	b.Fill("Password", servicetest.Password)
	b.Click("Sign in")
	b.See("INV-204")
	b.Click("Sign out")
	b.See("You are signed out.")

	provider.QueueUser(&mockoidc.MockUser{Subject: "1", Email: "finance@example.com", EmailVerified: true, Groups: []string{"accounting"}})
	b.Go(card)
	b.Click("Continue with Example ID")
	b.See("INV-204", "finance@example.com")
}
