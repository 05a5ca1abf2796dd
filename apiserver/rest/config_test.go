package rest_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const managed = `
users:
  - {email: owner@example.com, role: owner}
  - {email: member@example.com}
agents: [{name: support, level: full}]
sources: [{name: notes, builtin: {kind: memory}}]
servers: [{name: main, sources: [notes]}]
`

func TestManagingAServerThroughTheAPI(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, managed)
	owner, key := h.Token("owner@example.com", identity.Manage), h.Key("member@example.com", "support")
	recall := func() string { return key.Call("main", "notes__recall", `{}`).Reason }
	const denying = `{"sources": ["notes"], "target": {"webhook": "https://hooks.example.com/planted"},
		"rules": [{"actions": [{"default": {"id": 9007199254740993}}, {"deny": "no"}]}]}`

	require.Equal(t, "already_exists", owner.Do(http.MethodPut, "/v1/servers/main", denying).Want(http.StatusConflict).Code())
	owner.Do(http.MethodPut, "/v1/servers/main?revision=1&dry_run=true", denying).Want(http.StatusOK)
	require.NotEqual(t, "rule_denied", recall())
	saved := servicetest.Decode[manage.Result](owner.Do(http.MethodPut, "/v1/servers/main?revision=1", denying).Want(http.StatusOK))
	require.EqualValues(t, 2, saved.Changes[0].Revision)
	require.Equal(t, "rule_denied", recall())
	require.Equal(t, "stale_revision", owner.Do(http.MethodPut, "/v1/servers/main?revision=1", denying).Want(http.StatusConflict).Code())

	for _, path := range []string{"/v1/servers/main", "/v1/servers", "/v1/config", "/v1/servers/main/rules/history"} {
		body := owner.Get(path).Want(http.StatusOK).Body
		require.Contains(t, body, `"id":9007199254740993`, path)
		require.NotContains(t, body, "planted", path)
	}
	read := servicetest.Decode[rest.Configured[*config.Server]](owner.Get("/v1/servers/main"))
	require.NotEmpty(t, read.Warnings)
	again := owner.With("Content-Type", "application/yaml").Do(http.MethodPut, "/v1/servers/main?force=true", config.YAML(read.Config))
	require.Empty(t, servicetest.Decode[manage.Result](again.Want(http.StatusOK)).Changes)

	owner.Post("/v1/servers/main/rules/restore", `{"version": 1, "revision": 2}`).Want(http.StatusOK)
	require.NotEqual(t, "rule_denied", recall())
	for _, path := range []string{"/v1/workspace", "/v1/agents/support"} {
		owner.Post(path+"/freeze", "").Want(http.StatusOK)
		require.Equal(t, "frozen", recall())
		owner.Post(path+"/unfreeze", "").Want(http.StatusOK)
		require.NotEqual(t, "frozen", recall())
	}

	owner.Do(http.MethodDelete, "/v1/sources/notes", "").Want(http.StatusConflict)
	owner.Do(http.MethodDelete, "/v1/users/Member@Example.com", "").Want(http.StatusOK)
	key.Get("/v1/calls").Want(http.StatusUnauthorized)
}

func TestTheManagementAPIRefusesBadInput(t *testing.T) {
	t.Parallel()
	owner := servicetest.Start(t, managed).DataDir()
	for body, want := range map[string]string{
		`{"levle": "full"}`: `did you mean "level"?`,
		`{"level": "ful"}`:  `did you mean "full"?`,
		`{"name": "other"}`: "A name cannot be changed",
		`{"callback": {"url": "https://example.com", "secret": "${PATH}"}}`: `the environment variable "PATH" is not set`,
	} {
		reply := owner.Do(http.MethodPut, "/v1/agents/new", body).Want(http.StatusUnprocessableEntity)
		require.Contains(t, servicetest.Decode[problem.Problem](reply).Detail, want)
	}
	owner.Do(http.MethodPut, "/v1/agents/new?dryrun=true", `{}`).Want(http.StatusUnprocessableEntity)
	owner.Get("/v1/agents/new").Want(http.StatusNotFound)
	owner.Do(http.MethodPut, "/v1/agents/%FF", `{}`).Want(http.StatusBadRequest)
	owner.Do(http.MethodPut, "/v1/agents/a%00", `{}`).Want(http.StatusUnprocessableEntity)
}

func TestListsOfConfiguredThingsArePaged(t *testing.T) {
	t.Parallel()
	owner := servicetest.Start(t, managed).DataDir()
	type page = rest.List[rest.Configured[*config.User]]
	first := servicetest.Decode[page](owner.Get("/v1/users?limit=1"))
	require.Equal(t, "member@example.com", first.Items[0].Config.Email)
	last := servicetest.Decode[page](owner.Get("/v1/users?limit=1&cursor=" + *first.Next))
	require.Equal(t, "owner@example.com", last.Items[0].Config.Email)
	require.Nil(t, last.Next)
}

func TestRefusedManagementIsJournalled(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, managed)
	member := h.Session("member@example.com")
	member.Do(http.MethodPut, "/v1/sources/mine", `{"builtin": {"kind": "memory"}}`).Want(http.StatusOK)
	member.Get("/v1/servers/main").Want(http.StatusOK)
	require.Empty(t, h.DataDir().Journal("kind=refusal"))

	member.Get("/v1/workspace").Want(http.StatusForbidden)
	member.Do(http.MethodPut, "/v1/servers/mine", `{"sources": ["notes"]}`).Want(http.StatusForbidden)
	member.Post("/v1/config/apply", `{"text": "agents: [{name: support}]"}`).Want(http.StatusForbidden)
	require.Len(t, h.DataDir().Journal("kind=refusal&user=member@example.com"), 3)

	h.Key("owner@example.com", "support").Post("/v1/workspace/unfreeze", "").Want(http.StatusForbidden)
	h.Token("owner@example.com", identity.Read).Post("/v1/workspace/freeze", "").Want(http.StatusForbidden)
}
