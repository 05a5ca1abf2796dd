package setup_test

import (
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/clients"
	"github.com/holdpoint/holdpoint/internal/cli/hook"
	"github.com/holdpoint/holdpoint/internal/cli/setup"
	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	secret     = "tok4f9a8b7c6d5e4f3a2b1c"
	cursorFile = ".cursor/mcp.json"
)

type machine struct {
	*servicetest.Holdpoint
	t               *testing.T
	home, dir, shop string
	in              io.Reader
	held            *datadir.Dir
}

func start(t *testing.T) *machine {
	t.Helper()
	t.Parallel()
	m := &machine{t: t, home: filepath.Join(t.TempDir(), "it's home"), dir: t.TempDir(), in: strings.NewReader("")}
	m.Holdpoint = servicetest.Start(t, "users: [{email: owner@example.com, role: owner}, {email: member@example.com}]")
	m.shop = `{"url": "` + mcptest.New(t, mcptest.Tool{Name: "refund"}).URL + `", "headers": {"Authorization": "Bearer ` + secret + `"}}`
	dir, err := datadir.Open(t.Context(), m.dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = dir.Close() })
	require.NoError(t, dir.Publish(datadir.Server{URL: m.URL, Token: m.Options.AdminToken}))
	m.held = dir
	return m
}

func (m *machine) run(args ...string) (string, error) {
	var (
		command setup.Init
		out     strings.Builder
	)
	_, err := kong.Must(&command).Parse(args)
	require.NoError(m.t, err)
	command.DataDir, command.URL = m.dir, ""
	env := map[string]string{"HOME": m.home}
	err = command.Run(m.t.Context(), &cli.Terminal{In: m.in, Out: &out, Err: &out, Getenv: func(name string) string { return env[name] }})
	require.NotContains(m.t, out.String(), secret)
	return out.String(), err
}

func (m *machine) init(args ...string) string {
	m.t.Helper()
	out, err := m.run(args...)
	require.NoError(m.t, err, out)
	return out
}

func (m *machine) write(name, text string) {
	path := filepath.Join(m.home, name)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(m.t, os.WriteFile(path, []byte(text), 0o644))
}

func (m *machine) files() map[string]string {
	files := map[string]string{}
	require.NoError(m.t, fs.WalkDir(os.DirFS(m.home), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(m.home, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func (m *machine) stored() string { return m.DataDir().Get("/v1/config").Want(http.StatusOK).Body }

func (m *machine) backups() (texts []string) {
	for name, text := range m.files() {
		if strings.HasPrefix(name, ".config/") && strings.HasSuffix(name, ".json") {
			texts = append(texts, text)
		}
	}
	return texts
}

func TestClaudeCodeEndsUpBehindHoldpoint(t *testing.T) {
	m := start(t)
	servers := `{"numStartups": 9007199254740993, "mcpServers": {"shop": ` + m.shop + `}, "projects": {"/p": {"mcpServers": {"db": {"command": "db"}}}}}`
	settings := `{"env": {"TOKEN": "` + secret + `"}, "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "lint"}]}]}}`
	m.write(".claude.json", servers)
	m.write(".claude/settings.json", settings)
	m.in = strings.NewReader("y\n")
	out := m.init("claude-code")
	for _, said := range []string{"- mcpServers.shop", "+ hooks.PreToolUse", "can administer Holdpoint", `"db" stays`} {
		require.Contains(t, out, said)
	}
	require.ElementsMatch(t, []string{servers, settings}, m.backups())

	files := m.files()
	key := strings.TrimSpace(files[".config/holdpoint/claude-code.key"])
	require.NotContains(t, out+files[".claude.json"]+files[".claude/settings.json"], key)
	require.Contains(t, files[".claude.json"], "9007199254740993")
	require.NotContains(t, files[".claude.json"], secret)
	for name := range files {
		info, err := os.Stat(filepath.Join(m.home, name))
		require.NoError(t, err)
		require.Equal(t, fs.FileMode(0o600), info.Mode(), name)
	}

	var written struct {
		MCPServers map[string]struct{ Args []string }
		Hooks      struct {
			PreToolUse []struct{ Hooks []struct{ Command string } }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(files[".claude.json"]), &written))
	require.NoError(t, json.Unmarshal([]byte(files[".claude/settings.json"]), &written))
	require.Len(t, written.MCPServers, 1)
	require.Equal(t, "lint", written.Hooks.PreToolUse[0].Hooks[0].Command)

	words, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+written.Hooks.PreToolUse[1].Hooks[0].Command).Output()
	require.NoError(t, err)
	for event, want := range map[string]string{
		`"Read","tool_input":{"file_path":"/p/a.go"}`:       `"allow"`,
		`"Bash","tool_input":{"command":"holdpoint apply"}`: `"deny"`,
		`"mcp__holdpoint__shop__refund","tool_input":{}`:    "\"PreToolUse\"\n",
	} {
		var answer strings.Builder
		in := strings.NewReader(`{"hook_event_name":"PreToolUse","tool_name":` + event + `}`)
		code := hook.Main(t.Context(), strings.Split(strings.TrimSpace(string(words)), "\n")[2:], &cli.Terminal{In: in, Out: &answer, Err: &answer})
		require.Zero(t, code, answer.String())
		require.Contains(t, answer.String(), want)
	}

	var commands clients.Commands
	_, err = kong.Must(&commands).Parse(written.MCPServers["holdpoint"].Args)
	require.NoError(t, err)
	require.Contains(t, overBridge(t, &commands.Connect), "approval_id")
	require.Len(t, m.Session("owner@example.com").Pending(), 1)

	stored := m.stored()
	require.Contains(t, m.init("claude-code"), "already set up")
	require.Equal(t, files, m.files())
	require.Equal(t, stored, m.stored())
}

// overBridge calls shop__refund, and returns the reply.
func overBridge(t *testing.T, bridge *clients.Connect) string {
	t.Helper()
	in, send := io.Pipe()
	replies, out := io.Pipe()
	defer send.Close()
	defer replies.Close()
	go func() { _ = out.CloseWithError(bridge.Run(t.Context(), &cli.Terminal{In: in, Out: out})) }()
	var reply json.RawMessage
	decoder := json.NewDecoder(replies)
	for _, request := range []string{
		`"id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`,
		`"id":2,"method":"tools/call","params":{"name":"shop__refund","arguments":{}}`,
	} {
		go func() { _, _ = io.WriteString(send, `{"jsonrpc":"2.0",`+request+"}\n") }()
		require.NoError(t, decoder.Decode(&reply))
	}
	return string(reply)
}

func TestNothingChangesWithoutConsentOrWhenRefused(t *testing.T) {
	m := start(t)
	m.write(cursorFile, `{"mcpServers": {"shop": `+m.shop+`}}`)
	files, stored := m.files(), m.stored()
	require.Contains(t, m.init("cursor", "--dry-run", "--yes"), "- mcpServers.shop")
	for _, answer := range []string{"", "\n", "no\n"} {
		m.in = strings.NewReader(answer)
		_, err := m.run("cursor")
		require.ErrorContains(t, err, "nothing was changed")
	}
	_, err := m.run("cursor", "--yes", "--user", "nobody@example.com")
	require.ErrorContains(t, err, "no user nobody@example.com")
	_, err = m.run("cursor", "--yes", "--token", m.Token("member@example.com", identity.Read, identity.Manage).Secret)
	require.ErrorContains(t, err, "the client's settings were not changed")
	require.Equal(t, files, m.files())
	require.Equal(t, stored, m.stored())
	require.NotContains(t, m.DataDir().Get("/v1/keys").Body, "cursor")

	for text, want := range map[string]string{
		`{"a": ` + secret + `}`: "line 1, column 7", `[]`: "JSON object", `{"mcpServers": []}`: "wrong type",
		`{"mcpServers": {"holdpoint": {"command": "other"}}}`: "rename or remove",
	} {
		m.write(cursorFile, text)
		_, err := m.run("cursor", "--yes")
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), secret)
		require.Equal(t, map[string]string{cursorFile: text}, m.files())
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	m := start(t)
	head := "\uFEFF// mine\r\n{\r\n\t\"z\": 1.10,\r\n\t\"mcpServers\": {\r\n" +
		"\t\t\"off\": {\"command\": \"a\", \"disabled\": true},\r\n\t\t\"here\": {\"command\": \"node\", \"args\": [\"./a.js\"]},\r\n" +
		"\t\t\"unset\": {\"command\": \"a\", \"env\": {\"KEY\": \"${env:NOT_SET}\"}}, // later"
	tail := "\r\n\t},\r\n\t\"a\": [1,],\r\n} // end"
	m.write("dotfiles/mcp.json", head+"\r\n\t\t\"my shop\": "+m.shop+", /* last */"+tail)
	require.NoError(t, os.Mkdir(filepath.Join(m.home, ".cursor"), 0o755))
	require.NoError(t, os.Symlink("../dotfiles/mcp.json", filepath.Join(m.home, cursorFile)))
	m.init("cursor", "--yes")
	text := m.files()["dotfiles/mcp.json"]
	require.True(t, strings.HasPrefix(text, head+"\r\n\t\t/* last */\r\n\t\t\"holdpoint\": {\r\n\t\t\t\"type\""), text)
	require.True(t, strings.HasSuffix(text, "\r\n\t\t}"+tail), text)
	require.Contains(t, m.init("cursor"), "already set up")

	for _, text := range []string{"", `{"mcpServers":null}`} {
		m.write(cursorFile, text)
		m.init("cursor", "--yes")
		require.True(t, json.Valid([]byte(m.files()[cursorFile])))
	}
	require.Len(t, m.backups(), 3)
}

func TestASecondRunKeepsWhatIsInHoldpoint(t *testing.T) {
	m := start(t)
	m.Apply("sources: [{name: shop, builtin: {kind: memory}}]")
	m.write(cursorFile, "")
	m.init("claude-code", "--yes")
	m.init("cursor", "--yes")
	m.Apply("agents: [{name: cursor, level: read_only}]")
	const keyFile = ".config/holdpoint/cursor.key"
	m.write(keyFile, "revoked")
	for range 2 {
		m.write(cursorFile, `{"mcpServers": {"shop": `+m.shop+`}}`)
		m.init("cursor", "--yes")
	}
	stored := m.stored()
	for _, kept := range []string{`"read_only"`, `"memory"`, `["shop-2"]`} {
		require.Contains(t, stored, kept)
	}
	require.NotContains(t, stored, "shop-3")
	tools := m.Bearer(strings.TrimSpace(m.files()[keyFile])).Get("/v1/servers/cursor-mcp/tools")
	tools.Want(http.StatusOK)
}

func TestADemoIsOnlyForADryRun(t *testing.T) {
	m := start(t)
	require.NoError(t, m.held.Publish(datadir.Server{URL: m.URL, Token: m.Options.AdminToken, Throwaway: true}))
	m.write(cursorFile, "{}")
	_, err := m.run("cursor", "--yes")
	require.ErrorContains(t, err, "is a demo")
	require.Contains(t, m.init("cursor", "--dry-run"), "apply agent cursor")
	require.Equal(t, map[string]string{cursorFile: "{}"}, m.files())
}

func TestWarningsNameThingsAndNotLines(t *testing.T) {
	m := start(t)
	m.write(cursorFile, `{"mcpServers": {"gone": {"command": "no-such-program"}}}`)
	out := m.init("cursor", "--yes")
	require.Contains(t, out, "warning: source gone: ")
	require.NotRegexp(t, `cursor:\d|(sources|servers)\[\d`, out)
}

type meddler func()

func (m meddler) Read(p []byte) (int, error) {
	m()
	return copy(p, "y\n"), nil
}

func TestAFileThatTheClientRewritesMeanwhileIsLeftAlone(t *testing.T) {
	m := start(t)
	m.write(cursorFile, "{}")
	m.in = meddler(func() { m.write(cursorFile, `{"new": 1}`) })
	_, err := m.run("cursor")
	require.ErrorContains(t, err, "changed meanwhile")
	require.JSONEq(t, `{"new": 1}`, m.files()[cursorFile])
}
