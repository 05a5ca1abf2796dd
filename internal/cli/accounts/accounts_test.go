package accounts_test

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/accounts"
	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestCommands(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, `{users: [{email: owner@example.com, role: owner}], agents: [{name: support}], servers: [{name: main}]}`)
	dir, err := datadir.Open(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { _ = dir.Close() })
	require.NoError(t, dir.Publish(datadir.Server{URL: h.URL, Token: h.Options.AdminToken}))

	try := func(stdin, line string) (string, error) {
		var out bytes.Buffer
		parser := kong.Must(new(accounts.Commands), kong.BindTo(t.Context(), (*context.Context)(nil)),
			kong.Bind(&cli.Terminal{In: strings.NewReader(stdin), Out: &out, Err: new(bytes.Buffer)}))
		command, err := parser.Parse(append(strings.Fields(line), "--data-dir", dir.Path()))
		require.NoError(t, err)
		err = command.Run()
		return strings.TrimSuffix(out.String(), "\n"), err
	}
	run := func(stdin, line string) string {
		out, err := try(stdin, line)
		require.NoError(t, err, line)
		return out
	}

	require.Empty(t, run(" spaces count \r\n", "user set-password Owner@example.com"))
	require.Regexp(t, `^`+h.URL+`/reset\?token=\w+$`, run("", "user link owner@example.com"))
	const create = "token create --user owner@example.com --scope "
	for stdin, want := range map[string]string{"": "standard input", "spaces count": "not the current password"} {
		_, err = try(stdin, create+"decide")
		require.ErrorContains(t, err, want)
	}
	require.Contains(t, h.Bearer(run(" spaces count ", create+"decide")).Get("/v1/me").Body, `"scopes":["decide"]`)
	manager := run("", create+"read,manage --name deploy --expires 30d")
	require.Regexp(t, `tok_\w+ +deploy +owner@example.com +read manage +active +never +\d{4}-`, run("", "token list"))

	key := run("", "key create --user owner@example.com --agent support --server main --tool b --ceiling write --token "+manager)
	h.Bearer(key).Get("/v1/servers/main/tools").Want(http.StatusOK)
	id := strings.Fields(strings.Split(run("", "key list"), "\n")[1])[0]
	rotated := run("", "key rotate "+id)
	h.Bearer(key).Get("/v1/servers/main/tools").Want(http.StatusUnauthorized)
	h.Bearer(rotated).Get("/v1/servers/main/tools").Want(http.StatusOK)
	require.Empty(t, run("", "key revoke "+id))
	require.Contains(t, run("", "key list --json"), `"status": "revoked"`)

	run("", "token revoke "+strings.Fields(strings.Split(run("", "token list"), "\n")[1])[0])
	h.Bearer(manager).Get("/v1/me").Want(http.StatusUnauthorized)
}
