package turns_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/npmtest"
)

func TestOfficialClientsGiveEveryAnswerAcrossARestart(t *testing.T) {
	t.Parallel()
	for client, module := range map[string]string{"ag-ui": "@ag-ui/client", "a2a-1.0": "@a2a-js/sdk", "a2a-0.3": "@a2a-js/sdk"} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			npmtest.Path(t, module)
			w := newWorld(t)
			ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
			defer cancel()
			node := exec.CommandContext(ctx, "node", "../e2e/agent-clients.mjs")
			node.Env = append(os.Environ(), "CLIENT="+client, "URL="+w.URL, "KEY="+w.key.Secret, "TOKEN="+w.token.Secret)
			var complaints strings.Builder
			node.Stderr = &complaints
			stdin, err := node.StdinPipe()
			require.NoError(t, err)
			stdout, err := node.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, node.Start())
			restarts := 0
			for lines := bufio.NewScanner(stdout); lines.Scan(); restarts++ {
				require.Equal(t, "restart", lines.Text())
				require.Empty(t, w.sent())
				w.restart()
				_, err := fmt.Fprintln(stdin, w.URL)
				require.NoError(t, err)
			}
			err = node.Wait()
			require.NoError(t, err, complaints.String())
			require.Equal(t, 1, restarts)
			require.Equal(t, []string{
				`refund {"amount":1}`, `refund {"amount":3}`, `refund {"amount":30}`, `refund {"amount":4}`, `refund {"amount":4}`,
			}, w.sent())
		})
	}
}
