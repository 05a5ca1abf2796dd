package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	"go.temporal.io/server/tools/common/schema"
	"go.temporal.io/server/tools/sql"

	"github.com/holdpoint/holdpoint/internal/embedded/postgres"
)

const (
	historyDatabase    = "temporal"
	visibilityDatabase = "temporal_visibility"
)

var databases = []struct {
	name, schema string
	// connections is the limit for each of the server's services.
	connections int
}{
	{historyDatabase, "postgresql/v12/temporal", 12},
	{visibilityDatabase, "postgresql/v12/visibility", 4},
}

// prepareStores brings both databases to the schemas that this server needs.
func prepareStores(ctx context.Context, databaseURL string) (map[string]config.DataStore, error) {
	server, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return nil, err
	}
	attributes, err := connectAttributes(databaseURL, server)
	if err != nil {
		return nil, err
	}
	stores := map[string]config.DataStore{}
	for _, database := range databases {
		if err := postgres.EnsureDatabase(ctx, databaseURL, database.name); err != nil {
			return nil, err
		}
		store := &config.SQL{
			PluginName:      postgresql.PluginNamePGX,
			User:            server.User,
			Password:        server.Password,
			DatabaseName:    database.name,
			ConnectProtocol: "tcp",
			// The address is required but cannot name a socket; the attributes override it.
			ConnectAddr:       "localhost:5432",
			ConnectAttributes: attributes,
			MaxConns:          database.connections,
			MaxIdleConns:      database.connections,
		}
		if err := migrate(ctx, server.Copy(), store, database.schema); err != nil {
			return nil, fmt.Errorf("set up the database %s: %w", database.name, err)
		}
		stores[database.name] = config.DataStore{SQL: store}
	}
	return stores, nil
}

// connectAttributes carries the URL's address and TLS settings over. Left to
// itself, Temporal would connect in the clear.
func connectAttributes(databaseURL string, server *pgx.ConnConfig) (map[string]string, error) {
	parsed, err := url.Parse(databaseURL)
	if err != nil || !strings.HasPrefix(parsed.Scheme, "postgres") {
		return nil, errors.New("the database's address must be a postgres:// URL")
	}
	attributes := map[string]string{
		"host": server.Host, "port": strconv.Itoa(int(server.Port)), "sslmode": cmp.Or(os.Getenv("PGSSLMODE"), "prefer"),
	}
	for name, values := range parsed.Query() {
		if strings.HasPrefix(name, "ssl") {
			attributes[name] = values[0]
		}
	}
	return attributes, nil
}

// migrate runs Temporal's own migrations, but in one transaction: left to
// itself it commits each statement, and cannot always resume after a kill.
func migrate(ctx context.Context, server *pgx.ConnConfig, store *config.SQL, schemaName string) error {
	quiet := log.NewNoopLogger()
	versions, err := sql.NewConnection(store, quiet)
	if err != nil {
		return err
	}
	defer versions.Close()
	if err := schema.NewSetupSchemaTask(versions, &schema.SetupConfig{InitialVersion: "0.0"}, quiet).Run(); err != nil {
		return err
	}

	server.Database = store.DatabaseName
	conn, err := pgx.ConnectConfig(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		db := transactional{DB: versions, exec: func(statement string, args ...any) error {
			// A savepoint, because the migrations expect to go on after some errors.
			return pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error {
				_, err := savepoint.Exec(ctx, statement, args...)
				return err
			})
		}}
		return schema.NewUpdateSchemaTask(db, &schema.UpdateConfig{SchemaName: schemaName}, quiet).Run()
	})
}

// transactional sends a migration's statements and its new version to one transaction.
type transactional struct {
	schema.DB
	exec func(statement string, args ...any) error
}

// Exec builds indexes the plain way. The concurrent way cannot run in a
// transaction, and nothing else is using the database yet.
func (t transactional) Exec(statement string, args ...any) error {
	return t.exec(strings.ReplaceAll(statement, "INDEX CONCURRENTLY", "INDEX"), args...)
}

func (t transactional) UpdateSchemaVersion(version, minCompatible string) error {
	return t.exec("UPDATE schema_version SET curr_version = $1, min_compatible_version = $2", version, minCompatible)
}
