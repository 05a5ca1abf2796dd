package mcpsource_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/mcpsource"
)

func TestAChildSeesOnlyItsOwnEnvironmentAndCredential(t *testing.T) {
	t.Setenv("HOLDPOINT_ENCRYPTION_KEY", "not for children")
	spec := command("sessions")
	spec.Env["TOKEN"], spec.CredentialIn = "owners", "TOKEN"
	src := open(t, spec)

	env := run(t, src, request("env", "{}"))
	require.Contains(t, env, "TOKEN=owners")
	require.Contains(t, env, "PATH=")
	require.NotContains(t, env, "HOLDPOINT")

	req := request("env", "{}")
	req.Credential = "users"
	env = run(t, src, req)
	require.Contains(t, env, "TOKEN=users")
	require.NotContains(t, env, "owners")
}

func TestAChildThatExitsIsRestarted(t *testing.T) {
	t.Parallel()
	src, changed := watch(t, command("sessions"))
	first, updates := run(t, src, request("pid", "{}")), subscribe(t, src)

	_, err := src.Call(t.Context(), request("exit", "{}"))
	requireMayHaveRun(t, err)
	require.ErrorContains(t, err, "exit status 3")

	receive(t, changed) // without any call
	receive(t, updates)
	require.NotEqual(t, first, run(t, src, request("pid", "{}")))
}

func TestACommandThatCannotServeSaysWhyWithoutItsOutput(t *testing.T) {
	t.Parallel()
	for want, argv := range map[string][]string{
		"was not found": {"holdpoint-has-no-such-command"},
		"exit status 7": {"sh", "-c", "echo hunter2 >&2; echo hunter2; exit 7"},
	} {
		_, err := open(t, mcpsource.Spec{Command: argv}).Call(t.Context(), request("echo", "{}"))
		require.ErrorIs(t, err, source.ErrNotSent)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAServerThatExitsOnTheProbeIsStartedAgainWithInitialize(t *testing.T) {
	t.Parallel()
	spec := command("sessions")
	spec.Command = []string{"sh", "-c", `read -r first; case $first in *discover*) exit 1;; esac; { echo "$first"; cat; } | "$0"`, spec.Command[0]}
	require.Equal(t, "done", run(t, open(t, spec), request("report", "{}")))
}

func TestAQuestionThatCouldBeAnothersIsPutToNobody(t *testing.T) {
	t.Parallel()
	src := open(t, command("sessions"))
	ctx, cancel := context.WithCancel(t.Context())
	running, ended := make(chan struct{}), make(chan error)
	other := request("hang", "{}")
	other.Caller.UserID, other.Notify = "second", func(string, jsontext.Value) { close(running) }
	go func() {
		_, err := src.Call(ctx, other)
		ended <- err
	}()
	receive(t, running)

	require.Contains(t, run(t, src, request("ask", "{}")), "cannot tell whose call")
	cancel()
	require.ErrorIs(t, receive(t, ended), context.Canceled)
}

func TestLogLinesOfASharedChildReachNobody(t *testing.T) {
	t.Parallel()
	src := open(t, command("sessions"))
	run(t, src, request("report", "{}"))

	var heard []string
	req := request("report", "{}")
	req.Caller.UserID, req.Notify = "second", func(method string, _ jsontext.Value) { heard = append(heard, method) }
	run(t, src, req)
	require.Equal(t, []string{"notifications/progress"}, heard)
}

func TestAChildEndsWithItsSourceAndWithHoldpoint(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ties a child to its parent")
	}
	requireGone := func(pid string) {
		require.Eventually(t, func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		}, patience, 20*time.Millisecond)
	}

	src := open(t, command("stubborn"))
	pid := run(t, src, request("pid", "{}"))
	require.NoError(t, src.Close())
	requireGone(pid)

	parent := exec.CommandContext(t.Context(), command("").Command[0])
	parent.Env = []string{"TEST_ROLE=parent"}
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	line, err := bufio.NewReader(output).ReadBytes('\n')
	require.NoError(t, err)
	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	requireGone(textOf(t, line))
}
