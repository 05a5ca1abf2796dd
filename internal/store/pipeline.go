package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// ErrCommitLost marks a transaction whose commit may or may not have happened.
var ErrCommitLost = errors.New("the outcome of a commit is not known")

// Pipeline is Tx in fewer round trips. A statement whose answer nobody reads travels with the next one that is
// read, or just before the commit, and its error comes from there. PostgreSQL still runs them one by one, in order.
func (s *Store) Pipeline(ctx context.Context, do func(*Queries) error) error {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	q := &Queries{db: conn, box: s.box, unsent: new(pgx.Batch)}
	q.unsent.Queue("BEGIN")
	if err = do(q); err == nil {
		err = q.commit(ctx)
	}
	if err != nil && conn.Conn().PgConn().TxStatus() != 'I' {
		_, _ = conn.Exec(ctx, "ROLLBACK") // The pool closes a connection that is still in a transaction.
	}
	return err
}

// commit goes alone. Were it sent behind a write that then stalled, it could take effect after we had given up.
func (q *Queries) commit(ctx context.Context) error {
	if err := q.flush(ctx); err != nil {
		return err
	}
	if _, err := q.db.Exec(ctx, "COMMIT"); err != nil {
		return fmt.Errorf("%w: %w", ErrCommitLost, err)
	}
	return nil
}

// flush sends what is unsent. After one failure nothing more is sent, so a part of the transaction never commits.
func (q *Queries) flush(ctx context.Context) error {
	if q.failed == nil && q.unsent.Len() > 0 {
		q.failed = q.db.SendBatch(ctx, q.unsent).Close()
		q.unsent = new(pgx.Batch)
	}
	return q.failed
}

// query hands a statement's rows to collect: at once, or in a pipeline when that is flushed.
func (q *Queries) query(ctx context.Context, sql string, args []any, collect func(pgx.Rows) error) error {
	if q.unsent != nil {
		q.unsent.Queue(sql, args...).Query(collect)
		return nil
	}
	rows, _ := q.db.Query(ctx, sql, args...)
	return collect(rows)
}

// later runs a statement whose row is not needed in into before the transaction has committed.
func (q *Queries) later(ctx context.Context, sql string, args []any, into ...any) error {
	return q.query(ctx, sql, args, func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, into, func() error { return nil })
		return err
	})
}

// together returns queries that share round trips as a pipeline's do, whether or not q is in a transaction.
func (q *Queries) together() *Queries {
	if q.unsent != nil {
		return q
	}
	return &Queries{db: q.db, box: q.box, unsent: new(pgx.Batch)}
}

// ask queues a statement. The function that it returns sends whatever is unsent, and gives what collect made of the rows.
func ask[T any](ctx context.Context, q *Queries, sql string, args []any, collect func(pgx.Rows) (T, error)) func() (T, error) {
	var (
		value T
		err   error
	)
	failure := q.query(ctx, sql, args, func(rows pgx.Rows) error {
		// Finding no row is an answer, which must not fail the batch.
		value, err = collect(rows)
		return rows.Err()
	})
	return func() (T, error) {
		if q.unsent != nil {
			failure = q.flush(ctx)
		}
		return value, cmp.Or(failure, err)
	}
}

// read runs a statement now, after any that are unsent, and returns what collect makes of its rows.
func read[T any](ctx context.Context, q *Queries, sql string, args []any, collect func(pgx.Rows) (T, error)) (T, error) {
	return ask(ctx, q, sql, args, collect)()
}
