// Package store is all of Holdpoint's SQL. It encrypts credentials, arguments and results on their way in,
// so no other package handles ciphertext, and it keeps the invariants in constraints and conditional updates.
package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/holdpoint/holdpoint/internal/secret"
)

// ErrNotFound means that no row matched.
var ErrNotFound = pgx.ErrNoRows

// minPoolSize keeps a machine with few cores from queueing commits behind one another.
const minPoolSize = 16

const (
	connectTimeout = 10 * time.Second
	pingTimeout    = 5 * time.Second

	// PassTimeout bounds one pass of a background loop, so that a connection that hangs is given up.
	PassTimeout = 30 * time.Second
)

type executor interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

// Queries runs statements, each by itself or all in one transaction.
type Queries struct {
	db  executor
	box *secret.Box

	// In a pipeline, unsent are the statements that wait for the next round trip, and failed is what ended it.
	unsent *pgx.Batch
	failed error
}

// Store is an open, migrated database.
type Store struct {
	Queries
	pool  *pgxpool.Pool
	rates rateQueues
}

// Open connects, migrates, and opens the key ring with the deployment's encryption key.
func Open(ctx context.Context, url string, key []byte) (*Store, error) {
	s, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	if err = s.migrateTo(ctx, latest); err == nil {
		err = s.unlock(ctx, key)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func connect(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	config.MaxConns = max(config.MaxConns, minPoolSize)
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		// A replica that is cut off in the middle of a transaction must not keep its locks, which would block a freeze.
		_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '30s'`)
		return err
	}
	config.PingTimeout = cmp.Or(config.PingTimeout, pingTimeout)
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	s := &Store{Queries: Queries{db: pool}, pool: pool, rates: rateQueues{next: map[rate]*rateBatch{}}}
	if err := s.Ping(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	return s, nil
}

// Close waits for statements in flight and disconnects.
func (s *Store) Close() { s.pool.Close() }

// Ping reports whether PostgreSQL answers.
func (s *Store) Ping(ctx context.Context) error {
	if err := s.pool.Ping(ctx); err != nil {
		return fmt.Errorf("reach PostgreSQL: %w", err)
	}
	return nil
}

// Tx runs do in a transaction, which commits only if do returns nil.
func (s *Store) Tx(ctx context.Context, do func(*Queries) error) error {
	return s.tx(ctx, pgx.TxOptions{}, do)
}

// Read runs do on one consistent view of the database.
func (s *Store) Read(ctx context.Context, do func(*Queries) error) error {
	return s.tx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, do)
}

func (s *Store) tx(ctx context.Context, options pgx.TxOptions, do func(*Queries) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, options, func(tx pgx.Tx) error {
		return do(&Queries{db: tx, box: s.box})
	})
}

// Digest returns a hash of parts, keyed by the deployment's encryption key.
func (q *Queries) Digest(parts ...[]byte) []byte { return q.box.Digest(parts...) }

// Reconnect drops the pool's connections, which a restart of PostgreSQL leaves dead.
func (s *Store) Reconnect() { s.pool.Reset() }
