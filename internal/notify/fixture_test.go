package notify_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/notify/slackapp"
	"github.com/holdpoint/holdpoint/internal/notify/slackfake"
	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	admin   = "admin@example.com"
	member  = "member@example.com"
	finance = "finance@example.com"

	// signingSecret is whsec_ and 24 bytes in base64.
	signingSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZmdoaWprbG1u"
)

var longTool = "<!channel> & " + strings.Repeat("𝔵", 30)

// world is a Holdpoint with a Slack app, before one upstream. A member's agent makes the calls.
type world struct {
	*servicetest.Holdpoint
	t        *testing.T
	slack    *slackfake.Server
	upstream *mcptest.Server
	key      *servicetest.Client
	admin    *servicetest.Client
}

func start(t *testing.T, adjust ...func(*service.Options)) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, slack: slackfake.New(t), upstream: mcptest.New(t, mcptest.Tool{Name: "pay"}, mcptest.Tool{Name: longTool})}
	w.Holdpoint = servicetest.Start(t, `
users:
  - {email: admin@example.com, role: owner}
  - {email: member@example.com}
  - {email: finance@example.com, groups: [finance]}
agents: [{name: helper, level: full}]`, append([]func(*service.Options){func(o *service.Options) {
		o.Notifications.Slack = slackapp.Config{BotToken: slackfake.BotToken, SigningSecret: slackfake.SigningSecret, APIURL: w.slack.APIURL}
	}}, adjust...)...)
	w.key, w.admin = w.Key(member, "helper"), w.Session(admin)
	return w
}

// holdAll has the source hold every call. The hold and the target are YAML without their braces.
func (w *world) holdAll(hold, target string) {
	w.t.Helper()
	w.Apply(w.holding(hold, target))
}

func (w *world) holding(hold, target string) string {
	return fmt.Sprintf(`
sources: [{name: bank, mcp: {url: %q}, target: {%s}, rules: [{name: payments, match: {tool: "*"}, actions: [{hold: {%s}}]}]}]
servers: [{name: main, sources: [bank]}]`, w.upstream.URL, target, hold)
}

func webhookAt(address string) string { return fmt.Sprintf("webhook: %q", address) }

func (w *world) hold(arguments string) *gate.Call {
	w.t.Helper()
	call := w.key.CallIn("thread-1", "main", "bank__pay", arguments)
	require.Equal(w.t, store.CallPending, call.Status, call.Message)
	return call
}

// attempts returns a gate's notification events, oldest first, once there are at least so many.
func (w *world) attempts(gateID string, atLeast int) (events []journal.Entry) {
	w.t.Helper()
	eventually(w.t, func() bool {
		events = w.admin.Journal("kind=notification&approval_id=" + gateID)
		return len(events) >= atLeast
	})
	slices.Reverse(events)
	return events
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 90*time.Second, 50*time.Millisecond)
}

// receiver is somebody's webhook. It answers with the statuses in turn, and then always with the last.
type receiver struct {
	URL string

	t        *testing.T
	mu       sync.Mutex
	statuses []int
	requests []request
}

type request struct {
	header http.Header
	body   string
}

func receive(t *testing.T, statuses ...int) *receiver {
	r := &receiver{t: t, statuses: statuses}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		w.Header().Set("Location", r.URL)
		w.WriteHeader(r.statuses[0])
		if r.requests = append(r.requests, request{req.Header, string(body)}); len(r.statuses) > 1 {
			r.statuses = r.statuses[1:]
		}
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL + "/hooks/" + slackfake.WebhookSecret
	return r
}

func (r *receiver) answer(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.statuses = []int{status}
}

// got returns the requests once there are at least so many.
func (r *receiver) got(atLeast int) (requests []request) {
	r.t.Helper()
	eventually(r.t, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		requests = slices.Clone(r.requests)
		return len(requests) >= atLeast
	})
	return requests
}

func (w *world) sql(statement string, args ...any) []string {
	w.t.Helper()
	return storetest.Strings(w.t, w.Options.DatabaseURL, statement, args...)
}
