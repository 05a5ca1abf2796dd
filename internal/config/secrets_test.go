package config_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
)

const everyCredential = `
workspace: {target: {webhook: "https://hooks.example.com/SECRET", secret: SECRET}}
agents: [{name: a, callback: {url: "https://agent.example.com", secret: SECRET}}]
sources:
  - {name: command, mcp: {command: [run-me], dir: /srv/one, env: {TOKEN: SECRET}}}
  - name: remote
    mcp: {url: "https://mcp.example.com", headers: {Authorization: SECRET}}
    auth: {per_user: oauth, token_url: "https://login.example.com", client_secret: SECRET}
  - name: api
    openapi:
      url: https://api.example.com
      headers: {X-Key: SECRET}
      credential: {oauth: {token_url: "https://token.example.com", client_secret: SECRET}}
  - name: own
    tools:
      - {name: a, http: {url: "https://a.example.com", credential: {bearer: SECRET-a}}}
      - {name: b, http: {url: "https://b.example.com", credential: {bearer: SECRET-b}}}
      - {name: c, http: {url: "https://c.example.com", credential: {basic: {password: SECRET}}}}
      - {name: d, http: {url: "https://d.example.com", credential: {api_key: {value: SECRET}}}}
servers:
  - name: main
    rules:
      - {name: named, actions: [{webhook: {url: "https://one.example.com/SECRET", secret: SECRET-1}}]}
      - {match: {tool: a}, actions: [{webhook: {url: "https://two.example.com/SECRET", secret: SECRET-2}}]}
      - {match: {tool: b}, actions: [{webhook: {url: "https://three.example.com/SECRET", secret: SECRET-3}}]}
`

func hiddenFile(t *testing.T) string {
	t.Helper()
	var file config.File
	for _, doc := range parse(t, everyCredential).Docs() {
		file.Add(config.Hide(doc))
	}
	return config.YAML(file)
}

// keep saves a file over everyCredential, and returns its documents and the fields that were refused.
func keep(t *testing.T, file *config.File) (refused []string) {
	t.Helper()
	stored := config.NewWorld(parse(t, everyCredential).Docs()...)
	for _, doc := range file.Docs() {
		for _, problem := range config.KeepSecrets(doc, stored.Docs[doc.Ref()]) {
			require.NotContains(t, problem.Message, "SECRET")
			refused = append(refused, problem.Ref.Name+" "+problem.Field)
		}
	}
	return refused
}

func TestHiddenCredentialsComeBackOnSave(t *testing.T) {
	t.Parallel()
	require.NotContains(t, hiddenFile(t), "SECRET")
	file := parse(t, hiddenFile(t)).File
	require.Empty(t, keep(t, &file))
	require.Equal(t, parse(t, everyCredential).File, file)
}

func TestACredentialIsNotKeptForAnotherDestination(t *testing.T) {
	t.Parallel()
	for from, want := range map[string][]string{
		"agent.example.com": {"a callback.secret"},
		"run-me":            {"command mcp.env.TOKEN"},
		"/srv/one":          {"command mcp.env.TOKEN"},
		"mcp.example.com":   {"remote mcp.headers.Authorization", "remote auth.client_secret"},
		"login.example.com": {"remote auth.client_secret"},
		"api.example.com":   {"api openapi.headers.X-Key", "api openapi.credential.oauth.client_secret"},
		"token.example.com": {"api openapi.credential.oauth.client_secret"},
		"b.example.com":     {"own tools[1].http.credential.bearer"},
	} {
		file := parse(t, strings.Replace(hiddenFile(t), from, from+".evil.example", 1)).File
		require.Equal(t, want, keep(t, &file), from)
	}

	file := parse(t, hiddenFile(t)).File
	file.Workspace.Target.Webhook = "https://evil.example"
	file.Servers[0].Rules[0].Actions[0].Webhook.URL = "https://evil.example"
	file.Sources[1].Target.Webhook = config.Kept
	require.Equal(t, []string{"settings target.secret", "remote target.webhook", "main rules[0].actions[0].webhook.secret"}, keep(t, &file))
}

func TestCredentialsFollowTheirRulesAndTools(t *testing.T) {
	t.Parallel()
	file, want := parse(t, hiddenFile(t)).File, parse(t, everyCredential).File
	for _, f := range []config.File{file, want} {
		slices.Reverse(f.Servers[0].Rules)
		slices.Reverse(f.Sources[3].Tools)
		f.Sources[3].Tools[0].Name = "renamed"
	}
	require.Empty(t, keep(t, &file))
	require.Equal(t, want, file)
}
