package clients_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/clients"
)

func TestImportKeepsSecretsOffTheTerminalAndReplacesNoFile(t *testing.T) {
	t.Parallel()
	envFile := filepath.Join(t.TempDir(), "secrets.env")
	run := func() (out, said string, err error) {
		var stdout, stderr strings.Builder
		err = (&clients.Import{Path: "-", Server: "main", EnvFile: envFile}).Run(t.Context(), &cli.Terminal{
			In:  strings.NewReader(`{"mcpServers":{"crm":{"command":"crm","env":{"TOKEN":"it's $HOME; hunter2","OTHER_KEY":"${OTHER}"}}}}`),
			Out: &stdout, Err: &stderr,
		})
		return stdout.String(), stderr.String(), err
	}

	out, said, err := run()
	require.NoError(t, err)
	require.Contains(t, out, "TOKEN: ${TOKEN}")
	require.Contains(t, said, "before you apply: OTHER\n")
	require.NotContains(t, out+said, "hunter2")

	info, err := os.Stat(envFile)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
	value, err := exec.CommandContext(t.Context(), "sh", "-c", `. "$0"; printf %s "$TOKEN"`, envFile).Output()
	require.NoError(t, err)
	require.Equal(t, "it's $HOME; hunter2", string(value))

	out, _, err = run()
	require.ErrorIs(t, err, os.ErrExist)
	require.Empty(t, out)
}
