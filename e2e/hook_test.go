package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

// Claude Code runs the tool after any exit code but 2, unless the hook wrote a denial.
func TestTheHookAsAProcess(t *testing.T) {
	s := newSite(t)
	s.serve()
	starter, err := os.ReadFile("../examples/claude-code/holdpoint.yaml")
	require.NoError(t, err)
	require.NoError(t, s.Apply(t.Context(), string(starter)+"users: [{email: "+admin+", role: owner}]"))
	key := s.run("", "key", "create", "--user", admin, "--agent", "claude-code")
	hook := func(tool string, args ...string) *exec.Cmd {
		cmd := s.Command(t.Context(), append([]string{"hook"}, args...)...)
		cmd.Env = append(cmd.Env, "HOLDPOINT_URL="+s.URL, "HOLDPOINT_KEY="+key)
		cmd.Stdin = strings.NewReader(`{"hook_event_name":"PreToolUse","tool_name":"` + tool + `","tool_input":{}}`)
		return cmd
	}

	output, err := hook("Read", "claude-code").Output()
	require.NoError(t, err)
	require.Contains(t, string(output), `"permissionDecision": "allow"`)

	for _, args := range [][]string{{}, {"claud-code"}, {"claude-code", "--nonsense"}} {
		require.EqualError(t, hook("Read", args...).Run(), "exit status 2", args)
	}

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		cmd := hook("Write", "claude-code")
		said, err := cmd.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		line, err := bufio.NewReader(said).ReadString('\n')
		require.NoError(t, err)
		_, gateID, waits := strings.Cut(strings.TrimSpace(line), "/approvals/")
		require.True(t, waits, line)
		require.NoError(t, cmd.Process.Signal(signal))
		require.EqualError(t, cmd.Wait(), "exit status 2", signal)
		require.Equal(t, "cancelled", get[driver.Call](t, s.client(key), "/v1/approvals/"+gateID).Status)
	}
}
