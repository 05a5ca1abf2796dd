package admin_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/admin"
	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const configuration = `users:
  - {email: owner@example.com, role: owner}
  - {email: admin@example.com, role: admin}
agents:
  - {name: support, level: full}
sources:
  - name: shop
    mcp: {url: "UPSTREAM", headers: {Authorization: "Bearer ${SHOP_TOKEN}"}}
servers:
  - name: main
    sources: [shop]
    rules:
      - {match: {tool: refund}, actions: [{hold: {decide_from: [api], message: Look twice.}}]}
      - {match: {tool: close}, actions: [{hold: {decide_from: [api], quorum: 2}}]}
`

type shell struct {
	*servicetest.Holdpoint
	t        *testing.T
	dir      string
	upstream *mcptest.Server

	// stderr is that of the last command.
	stderr string
}

func start(t *testing.T) *shell {
	t.Helper()
	t.Parallel()
	s := &shell{Holdpoint: servicetest.Start(t, ""), t: t, dir: t.TempDir()}
	s.upstream = mcptest.New(t, mcptest.Tool{Name: "refund"}, mcptest.Tool{Name: "close"})
	dir, err := datadir.Open(t.Context(), s.dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = dir.Close() })
	require.NoError(t, dir.Publish(datadir.Server{URL: s.URL, Token: s.Options.AdminToken}))
	return s
}

func (s *shell) file(text string) string {
	path := filepath.Join(s.t.TempDir(), "holdpoint.yaml")
	require.NoError(s.t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "UPSTREAM", s.upstream.URL)), 0o600))
	return path
}

func (s *shell) try(args ...string) (string, error) {
	var out, stderr strings.Builder
	terminal := &cli.Terminal{In: strings.NewReader("agents: [{name: piped}]"), Out: &out, Err: &stderr, Getenv: func(name string) string {
		return map[string]string{"SHOP_TOKEN": "planted"}[name]
	}}
	if args[0] != "validate" {
		args = append(args, "--data-dir", s.dir)
	}
	command, err := kong.Must(new(admin.Commands), kong.BindTo(s.t.Context(), (*context.Context)(nil)), kong.Bind(terminal)).Parse(args)
	require.NoError(s.t, err)
	err = command.Run()
	s.stderr = stderr.String()
	require.NotContains(s.t, out.String()+s.stderr, "planted")
	return out.String(), err
}

func (s *shell) run(args ...string) string {
	s.t.Helper()
	out, err := s.try(args...)
	require.NoError(s.t, err)
	return out
}

func (s *shell) fail(args ...string) string {
	s.t.Helper()
	_, err := s.try(args...)
	require.Error(s.t, err)
	return err.Error()
}

func TestApplyDiffAndExport(t *testing.T) {
	s := start(t)
	path := s.file(configuration)
	require.Contains(t, s.run("apply", "-f", path), "created user owner@example.com\n")
	require.Contains(t, s.stderr, "warning: "+path+":10: servers[0].target: holds here have nowhere to send")
	require.Equal(t, "no changes\n", s.run("apply", "-f", path))
	require.Equal(t, "created agent piped\n", s.run("apply", "-f", "-"))
	require.Empty(t, s.run("diff", "--exit-code", "-f", s.file(s.run("export"))))
	require.Equal(t, "no changes\n", s.run("apply", "-f", s.file(s.run("export", "--json"))))

	path = s.file(strings.Replace(configuration, "level: full", "level: read_only", 1))
	require.Equal(t, "--- agent support (stored)\n+++ agent support (file)\n@@ -1,2 +1,2 @@\n name: support\n-level: full\n+level: read_only\n",
		s.run("diff", "-f", path))
	require.Contains(t, s.fail("diff", "--exit-code", "-f", path), "differs")

	s.DataDir().Do(http.MethodPut, "/v1/agents/support?force=true", `{"level": "supervised"}`).Want(http.StatusOK)
	require.Contains(t, s.fail("apply", "-f", path), "--force.\n  "+path+":5: agents[0].level: was set elsewhere")
	require.Equal(t, "updated agent support: level\n", s.run("apply", "--force", "-f", path))
}

func TestMistakesAreListedByLine(t *testing.T) {
	s := start(t)
	path := s.file("agents:\n  - {name: a, level: ful}\n  - {name: b, levle: full}\n")
	for _, command := range []string{"apply", "validate"} {
		require.Equal(t, "nothing was changed:\n"+
			"  "+path+`:2: agents[0].level: unknown value "ful"; did you mean "full"?`+"\n"+
			"  "+path+`:3: agents[1]: unknown field "levle"; did you mean "level"?`, s.fail(command, "-f", path))
	}
	unset := s.file(strings.Replace(configuration, "SHOP_TOKEN", "PATH", 1))
	require.Equal(t, unset+`:8: sources[0].mcp.headers.Authorization: the environment variable "PATH" is not set, or is empty`, s.fail("apply", "-f", unset))
	require.Contains(t, s.run("validate", "-f", unset), "is valid")
}

func TestTheStarterConfigurationHoldsACall(t *testing.T) {
	s := start(t)
	s.run("apply", "-f", filepath.Join("..", "..", "..", "examples", "holdpoint.yaml"))
	call := s.Key("owner@example.com", "assistant").Call("main", "memory__forget", `{"key":"a"}`)
	require.Equal(t, store.CallPending, call.Status, call.Message)
}

func TestFreezeAndWorkspaces(t *testing.T) {
	s := start(t)
	s.run("apply", "-f", s.file(configuration))
	key := s.Key("owner@example.com", "support")
	for _, flags := range [][]string{nil, {"--agent", "support"}} {
		s.run(append([]string{"freeze"}, flags...)...)
		require.Equal(t, "frozen", key.Call("main", "shop__refund", `{}`).Reason)
		s.run(append([]string{"unfreeze"}, flags...)...)
		require.Equal(t, store.CallPending, key.Call("main", "shop__refund", `{}`).Status)
		key.Post("/v1/calls/"+key.Call("main", "shop__refund", `{}`).ID+"/cancel", "").Want(http.StatusOK)
	}
	require.Contains(t, s.fail("freeze", "--agent", "suport"), `no agent "suport"`)

	s.run("workspace", "create", "staging", "--owner", "Staging@example.com")
	require.Equal(t, "default\nstaging\n", s.run("workspace", "list"))
	require.Equal(t, "users:\n  - email: staging@example.com\n    role: owner\n", s.run("export", "--workspace", "staging"))
}

func TestDecidingGates(t *testing.T) {
	s := start(t)
	s.run("apply", "-f", s.file(configuration))
	key := s.Key("owner@example.com", "support")
	owner, second := s.Token("owner@example.com", identity.Decide).Secret, s.Token("admin@example.com", identity.Decide).Secret

	call := key.Call("main", "shop__refund", `{"amount":10.10,"password":"planted","why":"a\u001b[2Jb\u009b"}`)
	require.Regexp(t, call.ApprovalID+` +approval +1 +shop__refund +owner@example.com`, s.run("gates", "list"))
	require.Contains(t, s.run("gates", "list", "--json"), `"amount": 10.10`)
	require.NotRegexp(t, "[\x1b\u009b]", s.run("gates", "show", call.ApprovalID))
	require.Contains(t, s.fail("gates", "approve", call.ApprovalID), "decide", "the data directory never decides")
	require.Contains(t, s.fail("gates", "approve", call.ApprovalID, "--token", key.Secret), "An agent's key")
	require.Equal(t, "approved "+call.ApprovalID+"\n", s.run("gates", "approve", call.ApprovalID, "--token", owner, "--url", s.URL+"/"))
	require.Contains(t, s.stderr, `"amount": 10.10`)
	require.Regexp(t, `why +Held by .*\n.*message +Look twice\.\n`, s.stderr)
	require.Equal(t, store.CallSucceeded, key.Await(call.ID).Status)

	call = key.Call("main", "shop__close", `{"id":1}`)
	require.Contains(t, s.fail("gates", "approve", call.ApprovalID, "--token", owner, "--edit", "id=2"), "must be a JSON object")
	require.Contains(t, s.run("gates", "approve", call.ApprovalID, "--token", owner, "--edit", `{"id":9007199254740993}`), "has 1 of 2 approvals")
	require.Contains(t, s.stderr, `"id": 9007199254740993`)
	require.NotContains(t, s.stderr, `"id": 1`)
	require.Contains(t, s.fail("gates", "approve", call.ApprovalID, "--token", second), "add --revision 2")
	require.Contains(t, s.stderr, `"id": 9007199254740993`)
	s.fail("gates", "approve", call.ApprovalID, "--token", second, "--revision", "1")
	s.run("gates", "approve", call.ApprovalID, "--token", second, "--revision", "2")
	key.Await(call.ID)
	require.Equal(t, `{"id":9007199254740993}`, s.upstream.Calls()[1].Arguments)

	call = key.Call("main", "shop__refund", `{}`)
	s.run("gates", "deny", call.ApprovalID, "--token", owner, "--note", "not today")
	require.Equal(t, "not today", key.Await(call.ID).Note)
	require.Len(t, s.upstream.Calls(), 2)
}

func TestTheDataDirectorysTokenGoesNowhereElse(t *testing.T) {
	s := start(t)
	sent := make(chan string, 2)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent <- r.Header.Get("Authorization")
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer other.Close()
	require.Contains(t, s.fail("export", "--url", other.URL), "check --url")
	require.Empty(t, <-sent)
	require.Empty(t, sent, "the redirect was followed")
	require.Contains(t, s.fail("export", "--url", s.URL), "Give --token")
}
