package runs_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/cli/runcmd"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func (w *world) as(c *servicetest.Client) cli.Connection {
	return cli.Connection{URL: w.URL, Token: c.Secret}
}

// startAndWait returns the run's id, and what the command printed after it.
func (w *world) startAndWait(c *servicetest.Client) (id, rest string, err error) {
	var out strings.Builder
	command := runcmd.Start{Workflow: "w", Input: `{"text":"private"}`, Wait: true, Connection: w.as(c)}
	err = command.Run(w.tb.Context(), &cli.Terminal{Out: &out})
	id, rest, _ = strings.Cut(out.String(), "\n")
	return id, rest, err
}

func TestTheCommandsTellOnlyTheStarterHowARunEnded(t *testing.T) {
	t.Parallel()
	w := start(t, payInput+`, output: "=input.text"`)
	_, printed, err := w.startAndWait(w.support)
	require.NoError(t, err)
	require.Equal(t, "output \"private\"\n", printed)

	_, _, err = w.startAndWait(w.DataDir())
	require.Regexp(t, "--token.*manage scope", err)

	w.Apply(`{sources: [{name: own, tools: [{name: fail, script: "throw new Error(args.text)"}]}], servers: [{name: main, sources: [shop, own]}]}`)
	const throws = `{id: a, script: "throw new Error(args.text)", arguments: "=input"}`
	for _, node := range []string{throws, `{id: each, for_each: {items: [1], nodes: [` + throws + `]}}`, `{id: a, tool: own__fail, arguments: "=input"}`} {
		w.define(`nodes: [` + node + `]`)
		id, printed, err := w.startAndWait(w.support)
		require.ErrorContains(t, err, "The run stopped at")
		require.NotContains(t, err.Error(), "private")
		require.Regexp(t, "^error .*private", printed)

		var out strings.Builder
		require.NoError(t, (&runcmd.Show{ID: id, Connection: w.as(w.support)}).Run(t.Context(), &cli.Terminal{Out: &out}))
		require.Contains(t, out.String(), printed)
		require.NotContains(t, w.DataDir().Get("/v1/runs/"+id).Want(http.StatusOK).Body, "private")
	}
}
