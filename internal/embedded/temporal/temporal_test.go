package temporal

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/holdpoint/holdpoint/internal/embedded/postgres"
)

func echoSignal(ctx workflow.Context) (string, error) {
	var word string
	workflow.GetSignalChannel(ctx, "word").Receive(ctx, &word)
	return word, nil
}

// withServer runs a server and a worker for the length of use.
func withServer(t *testing.T, databaseURL string, use func(client.Client)) {
	t.Helper()
	began := time.Now()
	server, err := Start(t.Context(), databaseURL)
	require.NoError(t, err)
	t.Log("started in", time.Since(began))
	defer func() {
		began := time.Now()
		require.NoError(t, server.Stop())
		t.Log("stopped in", time.Since(began))
	}()
	require.Regexp(t, `^127\.0\.0\.1:`, server.Address)

	c, err := client.DialContext(t.Context(), client.Options{HostPort: server.Address, Namespace: Namespace, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer c.Close()
	w := worker.New(c, "test", worker.Options{})
	w.RegisterWorkflow(echoSignal)
	require.NoError(t, w.Start())
	defer w.Stop()
	use(c)
}

// interruptFirstStart cancels a start while it is creating tables.
func interruptFirstStart(t *testing.T, databaseURL string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	failed := make(chan error, 1)
	go func() {
		_, err := prepareStores(ctx, databaseURL)
		failed <- err
	}()
	require.Eventually(t, func() bool {
		var migrating bool
		err := conn.QueryRow(t.Context(), `SELECT count(*) > 10 FROM pg_locks WHERE mode = 'AccessExclusiveLock'`).Scan(&migrating)
		return err == nil && migrating
	}, 2*time.Minute, time.Millisecond)
	interrupt()
	require.Error(t, <-failed)
}

func TestAWorkflowOutlivesARestart(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	database, err := postgres.Start(ctx, t.TempDir())
	require.NoError(t, err)
	defer func() { require.NoError(t, database.Stop()) }()
	interruptFirstStart(t, database.URL)

	withServer(t, database.URL, func(c client.Client) {
		_, err := c.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{
			Namespace:        Namespace,
			SearchAttributes: map[string]enums.IndexedValueType{"Colour": enums.INDEXED_VALUE_TYPE_KEYWORD},
		})
		require.NoError(t, err)
		_, err = c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			ID: "waiting", TaskQueue: "test", EnableEagerStart: true,
			TypedSearchAttributes: temporal.NewSearchAttributes(temporal.NewSearchAttributeKeyKeyword("Colour").ValueSet("red")),
		}, echoSignal)
		require.NoError(t, err, "a new search attribute is usable at once")

		events := c.GetWorkflowHistory(ctx, "waiting", "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		require.True(t, events.HasNext())
		first, err := events.Next()
		require.NoError(t, err)
		require.True(t, first.GetWorkflowExecutionStartedEventAttributes().GetEagerExecutionAccepted())
	})

	withServer(t, database.URL, func(c client.Client) {
		_, err := Start(ctx, database.URL)
		require.ErrorContains(t, err, "another Holdpoint")

		require.NoError(t, c.SignalWorkflow(ctx, "waiting", "", "word", "hello"))
		var word string
		require.NoError(t, c.GetWorkflow(ctx, "waiting", "").Get(ctx, &word))
		require.Equal(t, "hello", word)
		require.Eventually(t, func() bool {
			found, err := c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: `Colour = "red"`})
			return err == nil && found.GetCount() == 1
		}, time.Minute, 100*time.Millisecond)
	})
}

func TestTheURLsTLSSettingsReachTemporal(t *testing.T) {
	t.Parallel()
	const address = "postgres://holdpoint@127.0.0.1:6543/holdpoint?sslmode=verify-full&pool_max_conns=9"
	server, err := pgx.ParseConfig(address)
	require.NoError(t, err)
	attributes, err := connectAttributes(address, server)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"host": "127.0.0.1", "port": "6543", "sslmode": "verify-full"}, attributes)
}
