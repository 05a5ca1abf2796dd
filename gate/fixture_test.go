package gate_test

import (
	"fmt"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin  = "admin@example.com"
	member = "member@example.com"
)

// Calls to bank__pay are held by a rule, to bank__note by the agent's level, and bank__look is a read.
const configuration = `
users:
  - {email: admin@example.com, role: owner}
  - {email: member@example.com, role: member}
agents:
  - {name: helper}
  - {name: trusted, level: full}
sources:
  - name: bank
    trust_reads: true
    mcp: {url: %[1]q}
    rules:
      - {name: payments, match: {tool: pay}, actions: [{hold: {}}]}
  - name: box
    capability: sandbox
    mcp: {url: %[1]q}
servers:
  - {name: main, sources: [bank, box]}
`

// world is a Holdpoint before one upstream, with a supervised agent's key and an admin's browser.
type world struct {
	*servicetest.Holdpoint
	t        *testing.T
	upstream *mcptest.Server
	key      *servicetest.Client
	admin    *servicetest.Client
}

func start(t *testing.T, pay mcptest.Tool, adjust ...func(*service.Options)) *world {
	t.Helper()
	t.Parallel()
	pay.Name = "pay"
	upstream := mcptest.New(t, pay, mcptest.Tool{Name: "note", Handle: pay.Handle}, mcptest.Tool{Name: "look", Annotations: mcptest.Read})
	h := servicetest.Start(t, fmt.Sprintf(configuration, upstream.URL), adjust...)
	return &world{Holdpoint: h, t: t, upstream: upstream, key: h.Key(member, "helper"), admin: h.Session(admin)}
}

func (w *world) hold(arguments string) *gate.Call {
	w.t.Helper()
	call := w.key.Call("main", "bank__pay", arguments)
	require.Equal(w.t, store.CallPending, call.Status, call.Message)
	return call
}

func (w *world) sql(statement string, args ...any) []string {
	w.t.Helper()
	return storetest.Strings(w.t, w.Options.DatabaseURL, statement, args...)
}

func (w *world) eventually(condition func() bool) {
	w.t.Helper()
	require.Eventually(w.t, condition, time.Minute, 20*time.Millisecond)
}

// withoutTemporal points a replica at a port where the test has made sure that nothing listens.
func withoutTemporal(t *testing.T) func(*service.Options) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return func(o *service.Options) { o.Temporal.HostPort = listener.Addr().String() }
}

func withTemporal(o *service.Options) {
	o.Temporal.HostPort = os.Getenv("HOLDPOINT_TEST_TEMPORAL_ADDRESS")
}
