package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// callChannel is the SQL for the notification channel. Deployments that share a database have one each.
const callChannel = `'holdpoint_' || md5(current_schema())`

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
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		changed(notification.Payload)
	}
}

// AnnounceCall tells every replica, when the transaction commits, that a call has been held.
func (q *Queries) AnnounceCall(ctx context.Context, callID string) error {
	return q.exec(ctx, `SELECT pg_notify(`+callChannel+`, $1)`, callID)
}
