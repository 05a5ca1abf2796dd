// Package storetest gives each test a schema of its own on a real PostgreSQL.
package storetest

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/store"
)

// Key is the encryption key of every test database.
var Key = bytes.Repeat([]byte{7}, secret.KeySize)

// URL returns the address of an empty schema that is dropped when the test ends.
func URL(tb testing.TB) string {
	tb.Helper()
	base := os.Getenv("HOLDPOINT_TEST_DATABASE_URL")
	require.NotEmpty(tb, base, "HOLDPOINT_TEST_DATABASE_URL is not set; `make test` starts PostgreSQL and sets it")
	schema := id.New("test")
	Exec(tb, base, "CREATE SCHEMA "+schema)
	tb.Cleanup(func() { Exec(tb, base, "DROP SCHEMA "+schema+" CASCADE") })

	address, err := url.Parse(base)
	require.NoError(tb, err)
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

// Open returns a migrated store on the schema at address.
func Open(tb testing.TB, address string) *store.Store {
	tb.Helper()
	s, err := store.Open(tb.Context(), address, Key)
	require.NoError(tb, err)
	tb.Cleanup(s.Close)
	return s
}

// Exec runs a statement behind the store's back, as a test does to age a row or to break a table.
func Exec(tb testing.TB, address, sql string, args ...any) {
	tb.Helper()
	Strings(tb, address, sql, args...)
}

// Strings runs a query behind the store's back and returns its one text column.
func Strings(tb testing.TB, address, sql string, args ...any) []string {
	tb.Helper()
	ctx := context.WithoutCancel(tb.Context())
	conn, err := pgx.Connect(ctx, address)
	require.NoError(tb, err)
	defer func() { _ = conn.Close(ctx) }()
	rows, _ := conn.Query(ctx, sql, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(tb, err)
	return values
}
