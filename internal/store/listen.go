package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// callChannel is the SQL for the notification channel. Deployments that share a database have one each.
const callChannel = `'holdpoint_' || md5(current_schema())`

const listenQuiet = 10 * time.Second

// ListenForCalls passes on the id of each call that any replica changes, until ctx ends or the connection fails.
// It calls ready once it listens; changes before that were missed. Its connection also marks this replica
// as running, for Alone.
func (s *Store) ListenForCalls(ctx context.Context, ready func(), changed func(callID string)) error {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock_shared(`+replicaLock+`)`); err != nil {
		return err
	}
	var channel string
	if err := conn.QueryRow(ctx, `SELECT `+callChannel).Scan(&channel); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, `LISTEN `+pgx.Identifier{channel}.Sanitize()); err != nil {
		return err
	}
	ready()
	for {
		if err := listenOnce(ctx, conn, changed); err != nil {
			return err
		}
	}
}

// listenOnce passes on one notification. After a silence it checks that the connection is still alive instead.
func listenOnce(ctx context.Context, conn *pgx.Conn, changed func(string)) error {
	quiet, cancel := context.WithTimeout(ctx, listenQuiet)
	defer cancel()
	notification, err := conn.WaitForNotification(quiet)
	if err == nil {
		changed(notification.Payload)
	}
	if err == nil || quiet.Err() == nil {
		return err
	}
	ctx, cancel = context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return conn.Ping(ctx)
}

// AnnounceCall tells every replica, when the transaction commits, that a call has been held.
func (q *Queries) AnnounceCall(ctx context.Context, callID string) error {
	return q.exec(ctx, `SELECT pg_notify(`+callChannel+`, $1)`, callID)
}
