package hook_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/hook"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const user = "admin@example.com"

type world struct {
	*servicetest.Holdpoint
	t           *testing.T
	key, person *servicetest.Client
}

func start(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	starter, err := os.ReadFile("../../../examples/claude-code/holdpoint.yaml")
	require.NoError(t, err)
	h := servicetest.Start(t, string(starter)+"users: [{email: "+user+", role: owner}]")
	return &world{h, t, h.Key(user, "claude-code"), h.Session(user)}
}

type answer struct {
	code     int
	out, err string
	Decision struct {
		Permission string         `json:"permissionDecision"`
		Reason     string         `json:"permissionDecisionReason"`
		Input      jsontext.Value `json:"updatedInput"`
	} `json:"hookSpecificOutput"`
}

func event(tool, input string) io.Reader {
	return strings.NewReader(fmt.Sprintf(
		`{"session_id":"s1","cwd":"/project","hook_event_name":"PreToolUse","tool_name":%q,"tool_input":%s,"tool_use_id":"t1"}`, tool, input))
}

func (w *world) begin(ctx context.Context, in io.Reader, flags ...string) <-chan answer {
	done := make(chan answer, 1)
	go func() {
		var out, errs strings.Builder
		args := append([]string{"claude-code", "--url", w.URL, "--key", w.key.Secret}, flags...)
		a := answer{code: hook.Main(ctx, args, &cli.Terminal{In: in, Out: &out, Err: &errs})}
		a.out, a.err = out.String(), errs.String()
		_ = json.Unmarshal([]byte(a.out), &a)
		done <- a
	}()
	return done
}

func (w *world) ask(tool, input string, flags ...string) <-chan answer {
	return w.begin(w.t.Context(), event(tool, input), flags...)
}

func (w *world) waiting() *gate.View {
	w.t.Helper()
	require.Eventually(w.t, func() bool { return len(w.person.Pending()) == 1 }, time.Minute, 20*time.Millisecond)
	return w.person.Pending()[0]
}

func blocked(t *testing.T, a answer, because string) {
	t.Helper()
	require.Equal(t, hook.Block, a.code, a.out)
	require.Empty(t, a.out)
	require.Contains(t, a.err, because)
}

func TestAReadIsAllowedAsItIs(t *testing.T) {
	w := start(t)
	file := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(file, []byte(w.key.Secret+"\n"), 0o600))
	a := <-w.ask("Read", `{ "file_path": "/project/<\u00e9>.go", "offset": 1.0 }`, "--key", "wrong", "--key-file", file)
	require.Zero(t, a.code, a.err)
	require.JSONEq(t, `{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow",
		"permissionDecisionReason": "Allowed by Holdpoint (read_tier)."}}`, a.out)

	a = <-w.ask("Read", `{"file_path":"/a"}`, "--prompt")
	require.JSONEq(t, `{"hookSpecificOutput": {"hookEventName": "PreToolUse"}}`, a.out)
}

func TestAPersonEditsRefusesAndAllowsForTheSession(t *testing.T) {
	w := start(t)
	done := w.ask("Bash", `{"command":"rm -r build src","timeout":12345678901234567890}`, "--prompt")
	w.person.Decide(w.waiting().ID, `{"decision":"approve","arguments":{"command":"rm -r build"}}`).Want(http.StatusOK)
	a := <-done
	require.Equal(t, "allow", a.Decision.Permission, a.err)
	require.NoError(t, a.Decision.Input.Compact())
	require.Equal(t, `{"command":"rm -r build","timeout":12345678901234567890}`, string(a.Decision.Input)) //nolint:testifylint // JSONEq would round the digits.

	done = w.ask("mcp__tracker__close", `{"id":7}`)
	w.person.Decide(w.waiting().ID, `{"decision":"deny","note":"Leave it open."}`).Want(http.StatusOK)
	a = <-done
	require.Equal(t, "deny", a.Decision.Permission)
	require.Contains(t, a.Decision.Reason, "Leave it open.")

	for tool, inputs := range map[string][3]string{
		"Write": {`{"file_path":"/project/a"}`, `{"file_path":"/project/.gitignore"}`, `{"file_path":"/project/.git/hooks/pre-commit"}`},
		"Bash":  {`{"command":"make"}`, `{"command":"git status"}`, `{"command":"git -C . push"}`},
	} {
		done = w.ask(tool, inputs[0])
		w.person.Decide(w.waiting().ID, `{"decision":"approve","scope":"thread"}`).Want(http.StatusOK)
		require.Equal(t, "allow", (<-done).Decision.Permission)
		require.Contains(t, (<-w.ask(tool, inputs[1])).Decision.Reason, "thread_window")
		done = w.ask(tool, inputs[2])
		w.person.Approve(w.waiting().ID)
		require.Equal(t, "allow", (<-done).Decision.Permission)
	}
}

func TestTheStarterPolicyKeepsTheAgentFromHoldpointAndTheHook(t *testing.T) {
	w := start(t)
	for _, use := range [][2]string{
		{"Bash", `{"command":"holdpoint gates approve gate_1"}`},
		{"Bash", `{"command":"echo $HOLDPOINT_KEY"}`},
		{"Bash", `{"command":"cd ~/.claude && mv settings.json old"}`},
		{"PowerShell", `{"command":"type .Holdpoint\\key"}`},
		{"Read", `{"file_path":"/home/dev/.config/holdpoint/claude-code.key"}`},
		{"Read", `{"file_path":"/proc/self/environ"}`},
		{"Grep", `{"pattern":".","path":"/srv/.holdpoint"}`},
		{"Grep", `{"pattern":".","glob":"**/holdpoint/*"}`},
		{"Glob", `{"pattern":"/home/dev/.config/holdpoint/*"}`},
		{"Write", `{"file_path":"/project/.claude/x/../settings.local.json","content":"{}"}`},
		{"Edit", `{"file_path":"/etc/claude-code/managed-settings.json"}`},
		{"NotebookEdit", `{"notebook_path":"/srv/.holdpoint/a.ipynb"}`},
	} {
		a := <-w.ask(use[0], use[1], "--timeout", "30s")
		require.Equal(t, "deny", a.Decision.Permission, "%s: %s", use, a.err)
		require.Contains(t, a.Decision.Reason, "rule_denied", "%s", use)
	}
	require.Equal(t, "allow", (<-w.ask("Grep", `{"pattern":"holdpoint"}`)).Decision.Permission)
	require.Equal(t, "allow", (<-w.ask("Glob", `{"pattern":"**/*.go"}`)).Decision.Permission)
}

func TestTheStarterPolicyAlwaysAsksAboutShellProfiles(t *testing.T) {
	w := start(t)
	for tool, input := range map[string]string{"Write": `{"file_path":"/home/dev/%s"}`, "Bash": `{"command":"echo x >> ~/%s"}`} {
		done := w.ask(tool, fmt.Sprintf(input, "notes"))
		w.person.Decide(w.waiting().ID, `{"decision":"approve","scope":"thread"}`).Want(http.StatusOK)
		require.Equal(t, "allow", (<-done).Decision.Permission)
		require.Contains(t, (<-w.ask(tool, fmt.Sprintf(input, "user.profile.ts"))).Decision.Reason, "thread_window")
		for _, name := range []string{".bashrc", ".bash_profile", ".profile", ".zshrc", ".zprofile", ".zshenv", ".envrc", ".config/fish/config.fish"} {
			done = w.ask(tool, fmt.Sprintf(input, name))
			w.person.Decide(w.waiting().ID, `{"decision":"deny"}`).Want(http.StatusOK)
			require.Equal(t, "deny", (<-done).Decision.Permission, name)
		}
	}
}

func TestATimeoutOrASignalWithdrawsTheCallAndBlocks(t *testing.T) {
	w := start(t)
	blocked(t, <-w.ask("Bash", `{"command":"make"}`, "--timeout", "1s"), "no answer came within 1s")

	ctx, signal := context.WithCancel(t.Context())
	done := w.begin(ctx, event("Bash", `{"command":"make test"}`))
	held := w.waiting()
	signal()
	blocked(t, <-done, "canceled")
	require.Empty(t, w.person.Pending())
	require.Equal(t, store.CallCancelled, w.key.Await(held.ID).Status)
}

func TestEveryErrorBlocks(t *testing.T) {
	w := start(t)
	impostor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }))
	defer impostor.Close()
	for because, flags := range map[string][]string{
		"unknown flag":     {"--nonsense"},
		"--timeout":        {"--timeout", "soon"},
		"within 0s":        {"--timeout", "0s"},
		"only help":        {"--help"},
		"HOLDPOINT_KEY":    {"--key", ""},
		"no such file":     {"--key-file", filepath.Join(t.TempDir(), "absent")},
		"--url must":       {"--url", "nowhere"},
		"401":              {"--key", "wrong"},
		"server_not_found": {"--server", "other"},
		"tool_not_found":   {"--source", "other"},
		"not a call":       {"--url", impostor.URL},
	} {
		blocked(t, <-w.ask("Read", `{}`, flags...), because)
	}
	for _, in := range []io.Reader{strings.NewReader(""), event("", `{}`), event("Read", `[]`), event("Read", `{"a":1,"a":2}`)} {
		blocked(t, <-w.begin(t.Context(), in), "PreToolUse event")
	}
	blocked(t, <-w.ask("Write", `{"content":"`+strings.Repeat("a", gate.MaxBody)+`"}`), "larger than 8 MiB")

	silent, open := io.Pipe()
	defer open.Close()
	blocked(t, <-w.begin(t.Context(), silent, "--timeout", "50ms"), "read the event")

	w.Stop()
	blocked(t, <-w.ask("Read", `{}`), w.URL)
}
