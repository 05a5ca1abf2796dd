// Package servicetest runs a whole Holdpoint inside a test, on real PostgreSQL and Temporal, with a schema and a
// task queue of its own.
package servicetest

import (
	"context"
	"net"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/workflows"
)

// Password is the password of every user that a test signs in.
const Password = "correct horse battery staple"

// Holdpoint is one running replica.
type Holdpoint struct {
	*service.Service
	Options service.Options
	URL     string

	// Workspace is the one that the methods act on.
	Workspace string

	// Stop shuts the replica down and waits for it. The end of the test does so too.
	Stop func()

	tb        testing.TB
	passwords *sync.Map
}

// Start runs a new Holdpoint and applies the configuration, which may be empty.
func Start(tb testing.TB, configuration string, adjust ...func(*service.Options)) *Holdpoint {
	tb.Helper()
	address := os.Getenv("HOLDPOINT_TEST_TEMPORAL_ADDRESS")
	require.NotEmpty(tb, address, "HOLDPOINT_TEST_TEMPORAL_ADDRESS is not set; `make test` starts Temporal and sets it")
	h := run(tb, service.Options{
		DatabaseURL: storetest.URL(tb), EncryptionKey: storetest.Key,
		Temporal: client.Options{HostPort: address, Namespace: "holdpoint"}, TaskQueue: id.New("test"),
		AdminToken: secret.NewToken(auth.AdminTokenPrefix), Drain: 25 * time.Second,
	}, new(sync.Map), adjust)
	if configuration != "" {
		h.Apply(configuration)
	}
	return h
}

// Replica runs another replica on the same database and task queue. After Stop, that is a restart on a new port.
func (h *Holdpoint) Replica(adjust ...func(*service.Options)) *Holdpoint {
	h.tb.Helper()
	return run(h.tb, h.Options, h.passwords, adjust)
}

func run(tb testing.TB, options service.Options, passwords *sync.Map, adjust []func(*service.Options)) *Holdpoint {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	url := "http://" + listener.Addr().String()
	options.PublicURL, options.SpoolDir = url, tb.TempDir()
	for _, change := range adjust {
		change(&options)
	}
	replica, err := service.New(tb.Context(), options)
	require.NoError(tb, err)

	ctx, cancel := context.WithCancel(context.WithoutCancel(tb.Context()))
	stopped := make(chan error, 1)
	go func() { stopped <- replica.Run(ctx, listener) }()
	h := &Holdpoint{Service: replica, Options: options, URL: url, Workspace: store.DefaultWorkspace, tb: tb, passwords: passwords}
	h.Stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(tb, <-stopped)
	})
	tb.Cleanup(h.Stop)
	return h
}

// In returns the same replica, acting on another workspace.
func (h *Holdpoint) In(workspace string) *Holdpoint {
	other := *h
	other.Workspace = workspace
	return &other
}

// For returns the same replica, reporting to a subtest.
func (h *Holdpoint) For(tb testing.TB) *Holdpoint {
	other := *h
	other.tb = tb
	return &other
}

// RunRetention runs the workflow that the retention schedule starts, and waits for it.
func (h *Holdpoint) RunRetention() {
	h.tb.Helper()
	run, err := h.Temporal.ExecuteWorkflow(h.tb.Context(), client.StartWorkflowOptions{TaskQueue: h.Options.TaskQueue}, workflows.Retention)
	require.NoError(h.tb, err)
	require.NoError(h.tb, run.Get(h.tb.Context(), nil))
}

// Apply applies a configuration file as the holder of the data directory, by force.
func (h *Holdpoint) Apply(configuration string) {
	h.tb.Helper()
	_, err := h.Manage.Apply(h.tb.Context(), identity.DataDir(h.Workspace), config.Input{Name: "test.yaml", Text: configuration}, true)
	require.NoError(h.tb, err, "%+v", err)
}

// Key returns a client with a new key of the user and agent. At most one reach narrows it.
func (h *Holdpoint) Key(user, agent string, reach ...account.Reach) *Client {
	h.tb.Helper()
	request := account.NewKey{User: user, Agent: agent}
	for _, r := range reach {
		request.Reach = r
	}
	key, err := h.Accounts.CreateKey(h.tb.Context(), identity.DataDir(h.Workspace), request)
	require.NoError(h.tb, err)
	c := h.Bearer(key.Secret)
	c.ID = key.ID
	return c
}

// SetPassword gives the user Password, once.
func (h *Holdpoint) SetPassword(user string) {
	h.tb.Helper()
	set, _ := h.passwords.LoadOrStore(h.Workspace+" "+user, sync.OnceValue(func() error {
		return h.Accounts.SetPassword(h.tb.Context(), identity.DataDir(h.Workspace), user, Password)
	}))
	require.NoError(h.tb, set.(func() error)())
}

// Token returns a client with a new personal token of the user.
func (h *Holdpoint) Token(user string, scopes ...identity.Scope) *Client {
	h.tb.Helper()
	h.SetPassword(user)
	token, err := h.Accounts.CreateToken(h.tb.Context(), identity.DataDir(h.Workspace),
		account.NewToken{User: user, Scopes: scopes}, account.Proof{Password: Password})
	require.NoError(h.tb, err)
	c := h.Bearer(token.Secret)
	c.ID = token.ID
	return c
}

// Session returns a client with the cookie of the user's signed-in browser.
func (h *Holdpoint) Session(user string) *Client {
	h.tb.Helper()
	h.SetPassword(user)
	session, err := h.Accounts.SignIn(h.tb.Context(), h.Workspace, user, account.Proof{Password: Password})
	require.NoError(h.tb, err)
	c := h.Anonymous().With("Cookie", "holdpoint_session="+session.Secret)
	c.Secret = session.Secret
	return c
}

// DataDir returns a client with the data directory's token.
func (h *Holdpoint) DataDir() *Client {
	return h.Bearer(h.Options.AdminToken).With(auth.WorkspaceHeader, h.Workspace)
}

// Bearer returns a client that sends a bearer token.
func (h *Holdpoint) Bearer(token string) *Client {
	c := h.Anonymous().With("Authorization", "Bearer "+token)
	c.Secret = token
	return c
}

// Anonymous returns a client without a credential.
func (h *Holdpoint) Anonymous() *Client { return &Client{URL: h.URL, tb: h.tb} }
