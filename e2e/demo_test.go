package e2e

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

// startDemo returns a demo, and a function that waits for it to print something.
func startDemo(t *testing.T) (s *site, printed func(pattern string) string) {
	t.Helper()
	s = newSite(t)
	cmd := s.Command(context.WithoutCancel(t.Context()), "demo", "--no-browser")
	// No Node on its PATH, and the settings of a real installation that it must leave alone.
	cmd.Env = append(cmd.Env, "TMPDIR="+s.Home, "PATH="+postgresOnlyPath(), "HOLDPOINT_DATA_DIR="+s.DataDir(), "HOLDPOINT_DATABASE_URL=not-this-one")
	var err error
	s.Process, err = driver.Start(cmd)
	require.NoError(t, err)
	return s, func(pattern string) string {
		t.Helper()
		text, err := s.Await(t.Context(), pattern)
		require.NoError(t, err)
		return text
	}
}

func TestTheDemoIsApprovedWithTheCommandThatItPrints(t *testing.T) {
	t.Parallel()
	s, printed := startDemo(t)
	_, err := s.Command(t.Context(), "init", "cursor", "--data-dir", printed(`with --data-dir (\S+)\n`)).Output()
	var refused *exec.ExitError
	require.ErrorAs(t, err, &refused)
	require.Contains(t, string(refused.Stderr), "is a demo")

	out, err := s.Command(t.Context(), strings.Fields(printed(`(gates approve .*)\n`))...).CombinedOutput()
	require.NoError(t, err, string(out))
	printed(`(?s)told: succeeded.*"refunded":480`)
}

func TestTheDemoGoesFromNothingToAnApproval(t *testing.T) {
	t.Parallel()
	s, printed := startDemo(t)
	printed(`shop__get_order +succeeded\s+shop__delete_customer +denied\s+shop__refund_order +pending`)
	link := printed(`(http://\S+)\s+Email`)
	preview := send(t, driver.NewClient("", ""), http.MethodGet, link, "")
	require.Empty(t, preview.Header.Values("Set-Cookie"))

	b := newBrowser(t)
	b.open(link)
	b.signIn(printed(`Email: +(\S+)\n`), printed(`Password: +(\S+)\n`))
	b.see("Arrived with a cracked boiler")
	b.decide("Approve", "Sorry about that")
	printed(`(?s)told: succeeded.*"refunded":480`)
	b.open(printed(`what happened at (\S+)\n`))
	b.see("delete_customer")

	var snippet struct {
		Servers map[string]struct {
			URL     string            `json:"url"`
			Headers map[string]string `json:"headers"`
		} `json:"mcpServers"`
	}
	require.NoError(t, json.Unmarshal([]byte(printed(`(?s)\n(\{\n.*?\n\})\n`)), &snippet))
	server := snippet.Servers["holdpoint-main"]
	key := strings.TrimPrefix(server.Headers["Authorization"], "Bearer ")
	order := mcpCall(t, server.URL, key, "shop__get_order", `{"order_id":"A-1042"}`)
	require.Contains(t, order.text, "Espresso machine")
	require.NotContains(t, order.text, "4242")
	small := mcpCall(t, server.URL, key, "shop__refund_order", `{"order_id":"A-1042","amount":20,"reason":"Late"}`)
	require.Contains(t, small.text, `"refunded":20`)

	require.NoError(t, s.Stop())
	left, err := os.ReadDir(s.Home)
	require.NoError(t, err)
	require.Empty(t, left)
}

// postgresOnlyPath is empty unless PostgreSQL is found through PATH.
func postgresOnlyPath() string {
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return ""
	}
	return filepath.Dir(initdb)
}
