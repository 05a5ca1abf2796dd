package settings_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	owner     = "owner@example.com"
	member    = "member@example.com"
	workspace = `
users: [{email: owner@example.com, role: owner}, {email: member@example.com, name: "<i>Support</i> desk"}]
agents: [{name: support}]
servers: [{name: main, agent: support}]`
)

func shownSecret(b *portaltest.Browser) string {
	b.Until(`document.querySelector("#secret pre")`)
	return portaltest.Eval[string](b, `document.querySelector("#secret pre").innerText`)
}

func confirm(b *portaltest.Browser, label string) {
	b.Click(label)
	b.Until(`document.querySelector(".dialog:popover-open")`)
	b.Click(label)
}

func TestAMemberManagesTheirOwnCredentials(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, workspace)
	h.Key(owner, "support")
	b := portaltest.Open(t, h, member)

	b.Go("/settings/keys")
	b.See("No keys yet")
	b.Fill("Name", "Laptop")
	b.Click("Create key")
	key := h.Bearer(shownSecret(b))
	key.Get("/v1/servers/main/tools").Want(http.StatusOK)
	b.Check("keys")
	b.Go("/settings/keys")
	confirm(b, "Rotate")
	rotated := h.Bearer(shownSecret(b))
	key.Get("/v1/servers/main/tools").Want(http.StatusUnauthorized)
	confirm(b, "Revoke")
	b.See("The key is revoked.")
	rotated.Get("/v1/servers/main/tools").Want(http.StatusUnauthorized)

	b.Click("Tokens")
	b.Click("Decide")
	b.Click("Create token")
	token := h.Bearer(shownSecret(b))
	require.Contains(t, token.Get("/v1/me").Body, `"scopes":["read","decide"]`)
	b.Check("tokens")
	confirm(b, "Revoke")
	b.See("The token is revoked.")
	token.Get("/v1/me").Want(http.StatusUnauthorized)

	elsewhere := h.Session(member)
	b.Click("Account")
	b.Fill("Current password", servicetest.Password)
	b.Fill("New password", "another password")
	b.Fill("New password again", "another password")
	b.Check("account")
	b.Click("Change password")
	b.See("Your password is changed", member)
	elsewhere.Get("/v1/me").Want(http.StatusUnauthorized)
}

func TestAnOwnerManagesUsersGroupsAndWorkspaces(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, workspace)
	session := h.Session(member)
	b := portaltest.Open(t, h, owner)

	b.Go("/settings/groups")
	b.Fill("User", member)
	b.Fill("Group", "finance")
	b.Click("Add")
	b.See("1 member")
	b.Check("groups")

	b.Click("Users")
	b.See("<i>Support</i> desk")
	b.Check("users")
	b.Click(member)
	b.Fill("Ceiling", "Read only")
	b.Fill("Disabled tools", "move_file")
	b.Click("Save")
	b.See("Write each tool as its source")
	b.Fill("Disabled tools", "files move file")
	b.Click("Save")
	b.See("Saved.")
	b.Check("user")
	require.Equal(t, &config.User{
		Email: member, Name: "<i>Support</i> desk", Role: policy.RoleMember, Groups: []string{"finance"},
		Ceiling: policy.BehaviourRead, DisabledTools: []policy.ToolRef{{Source: "files", Tool: "move file"}},
	}, h.Policy.Workspace("default").Users[member].Doc)

	h.Session(owner).Submit("/settings/groups", "group", "finance", "remove", member).Want(http.StatusSeeOther)
	b.Click("Save")
	b.See("after you read it")
	b.Click("Make a reset link")
	reset := shownSecret(b)[len(h.URL):]
	b.Click("Withdraw the link")
	b.See("The link is withdrawn.")
	h.Anonymous().Get(reset).Want(http.StatusNotFound)
	confirm(b, "Remove")
	b.See(member + " is removed.")
	session.Get("/v1/me").Want(http.StatusUnauthorized)

	b.Click("Keys")
	b.Click("Narrow it further")
	b.Check("keys-admin")
	b.Click("Workspaces")
	b.Fill("Name", "staging")
	b.Click("Create workspace")
	b.See("you are its owner")
	b.Check("workspaces")
	b.Click("Sign in")
	b.Fill("Password", servicetest.Password)
	b.Click("Sign in")
	b.See("Owner · staging")
}
