package store

import (
	"context"
	"errors"
)

// replicaLock is the SQL for the advisory lock that every running replica shares.
const replicaLock = `hashtextextended(current_schema() || ' replicas', 0)`

// ErrReplicasRunning means that maintenance was asked for on a database that is in use.
var ErrReplicasRunning = errors.New("a Holdpoint is running on this database; stop every replica and worker first")

// longTx is Tx for a transaction that only holds a lock while other work goes on.
func (s *Store) longTx(ctx context.Context, do func(*Queries) error) error {
	return s.Tx(ctx, func(q *Queries) error {
		if err := q.exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
			return err
		}
		return do(q)
	})
}

// Alone runs do if no replica is running.
func (s *Store) Alone(ctx context.Context, do func() error) error {
	return s.longTx(ctx, func(q *Queries) error {
		alone, err := scalar[bool](ctx, q, `SELECT pg_try_advisory_xact_lock(`+replicaLock+`)`)
		if err != nil {
			return err
		}
		if !alone {
			return ErrReplicasRunning
		}
		return do()
	})
}

// NeedRecovery marks the database as one that may have lost commits.
func (q *Queries) NeedRecovery(ctx context.Context) error {
	return q.exec(ctx, `INSERT INTO recovery DEFAULT VALUES ON CONFLICT DO NOTHING`)
}

// Recover runs do if the database is so marked, and then removes the mark. Other replicas wait meanwhile.
func (s *Store) Recover(ctx context.Context, do func() error) error {
	return s.longTx(ctx, func(q *Queries) error {
		if marked, err := q.changed(ctx, `DELETE FROM recovery`); !marked {
			return err
		}
		return do()
	})
}

// OpenCalls returns the ids of up to limit calls that have not ended, in any workspace.
func (q *Queries) OpenCalls(ctx context.Context, limit int) ([]string, error) {
	return scalars[string](ctx, q, `SELECT id FROM calls WHERE ended_at IS NULL LIMIT $1`, limit)
}
