package temporal

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/holdpoint/holdpoint/internal/embedded/postgres"
)

const lockNotAvailable = "55P03"

// lockDatabases returns a connection that keeps a second server off Temporal's
// databases while it is open. Two would take each other's shards in turn.
func lockDatabases(ctx context.Context, databaseURL string) (*pgx.Conn, error) {
	if err := postgres.EnsureDatabase(ctx, databaseURL, historyDatabase); err != nil {
		return nil, err
	}
	server, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return nil, err
	}
	server.Database = historyDatabase
	conn, err := pgx.ConnectConfig(ctx, server)
	if err != nil {
		return nil, err
	}
	// The wait is for the connection of a server that has just been killed.
	if _, err = conn.Exec(ctx, "SET lock_timeout = '3s'; SELECT pg_advisory_lock(hashtext('holdpoint embedded temporal'))"); err == nil {
		return conn, nil
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == lockNotAvailable {
		err = errors.New("another Holdpoint already runs it on this PostgreSQL; replicas need --temporal-address")
	}
	return nil, errors.Join(err, conn.Close(ctx))
}
