package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

const (
	admin     = "admin@example.com"
	requester = "developer@example.com"
	approver  = "finance@example.com"
	password  = "a long enough test password"

	// privateText is an argument that only the approver, the tool and the caller may see.
	privateText = "quarterly figures nobody else may read"

	patience = 2 * time.Minute
	poll     = 50 * time.Millisecond
)

const people = `
users:
  - {email: admin@example.com, role: owner}
  - {email: developer@example.com, role: member}
  - {email: finance@example.com, role: member, groups: [finance]}
agents:
  - {name: support, level: supervised}
`

// site is one installation under test.
type site struct {
	*driver.Holdpoint
	t     *testing.T
	flags []string
}

// newSite returns an installation that has not been started.
func newSite(t *testing.T, flags ...string) *site {
	t.Helper()
	s := &site{t: t, flags: flags, Holdpoint: &driver.Holdpoint{Binary: binary, Home: t.TempDir()}}
	t.Cleanup(func() {
		if s.Process == nil {
			return
		}
		err := s.Stop()
		if t.Failed() || err != nil {
			t.Logf("the server printed:\n%s", s.Output())
		}
		require.NoError(t, err, "Ctrl-C is a clean exit")
	})
	return s
}

func (s *site) serve() {
	s.t.Helper()
	require.NoError(s.t, s.Serve(s.t.Context(), s.flags...))
}

// crash kills the server with SIGKILL and starts it again at once.
func (s *site) crash() {
	s.t.Helper()
	s.Kill()
	s.serve()
}

func (s *site) run(stdin string, args ...string) string {
	s.t.Helper()
	output, err := s.Run(s.t.Context(), stdin, args...)
	require.NoError(s.t, err)
	return output
}

// configure applies the usual people and a formatted configuration, and returns the requester's key.
func (s *site) configure(format string, args ...any) string {
	s.t.Helper()
	require.NoError(s.t, s.Apply(s.t.Context(), people+fmt.Sprintf(format, args...)))
	for _, email := range []string{admin, requester, approver} {
		s.run(password+"\n", "user", "set-password", email)
	}
	return s.newKey()
}

func (s *site) newKey() string {
	s.t.Helper()
	return s.run("", "key", "create", "--user", requester, "--agent", "support")
}

func (s *site) client(token string) driver.Client { return driver.NewClient(s.URL, token) }

// session signs in and returns a client that holds the browser's cookie.
func (s *site) session(email string) driver.Client {
	s.t.Helper()
	c := s.client("")
	reply := send(s.t, c, http.MethodPost, "/v1/sessions", fmt.Sprintf(`{"email":%q,"password":%q}`, email, password))
	cookie, err := http.ParseSetCookie(reply.Header.Get("Set-Cookie"))
	require.NoError(s.t, err, "%d %s", reply.Status, reply.Body)
	c.Header.Set("Cookie", cookie.Name+"="+cookie.Value)
	return c
}

func send(t *testing.T, c driver.Client, method, path, body string) driver.Reply {
	t.Helper()
	reply, err := c.Send(t.Context(), method, strings.TrimPrefix(path, c.URL), []byte(body))
	require.NoError(t, err)
	return reply
}

func get[T any](t *testing.T, c driver.Client, path string) T {
	t.Helper()
	value, err := driver.Fetch[T](t.Context(), c, http.MethodGet, path, "", http.StatusOK)
	require.NoError(t, err)
	return value
}

func hold(t *testing.T, agent driver.Client, tool, arguments string) driver.Call {
	t.Helper()
	call, err := agent.Hold(t.Context(), tool, arguments)
	require.NoError(t, err)
	return call
}

func outcome(t *testing.T, agent driver.Client, id string) driver.Call {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	call, err := agent.Outcome(ctx, id)
	require.NoError(t, err)
	return call
}
