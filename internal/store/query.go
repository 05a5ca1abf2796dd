package store

import (
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

func (q *Queries) exec(ctx context.Context, sql string, args ...any) error {
	if q.unsent != nil {
		q.unsent.Queue(sql, args...)
		return nil
	}
	_, err := q.db.Exec(ctx, sql, args...)
	return err
}

// changed runs a conditional statement and reports whether it touched a row.
func (q *Queries) changed(ctx context.Context, sql string, args ...any) (bool, error) {
	return read(ctx, q, sql, args, func(rows pgx.Rows) (bool, error) {
		rows.Close()
		return rows.CommandTag().RowsAffected() > 0, nil
	})
}

// all reads rows into structs by column name. Fields that have no column stay zero.
func all[T any](ctx context.Context, q *Queries, sql string, args ...any) ([]*T, error) {
	return read(ctx, q, sql, args, allRows[T])
}

func allRows[T any](rows pgx.Rows) ([]*T, error) {
	return pgx.CollectRows(rows, pgx.RowToAddrOfStructByNameLax[T])
}

// one is all for the first row; without one it returns ErrNotFound.
func one[T any](ctx context.Context, q *Queries, sql string, args ...any) (*T, error) {
	return read(ctx, q, sql, args, firstRow[T])
}

func firstRow[T any](rows pgx.Rows) (*T, error) {
	return pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByNameLax[T])
}

func scalar[T any](ctx context.Context, q *Queries, sql string, args ...any) (T, error) {
	return read(ctx, q, sql, args, func(rows pgx.Rows) (T, error) { return pgx.CollectOneRow(rows, pgx.RowTo[T]) })
}

func scalars[T any](ctx context.Context, q *Queries, sql string, args ...any) ([]T, error) {
	return read(ctx, q, sql, args, func(rows pgx.Rows) ([]T, error) { return pgx.CollectRows(rows, pgx.RowTo[T]) })
}

// where collects the conditions of a filtered list. Values only ever travel as parameters.
type where struct {
	conditions []string
	args       []any
}

// add appends a condition in which each ? stands for the next value.
func (w *where) add(condition string, values ...any) {
	for _, value := range values {
		w.args = append(w.args, value)
		condition = strings.Replace(condition, "?", "$"+strconv.Itoa(len(w.args)), 1)
	}
	w.conditions = append(w.conditions, condition)
}

// given appends the condition unless the filter's value is empty.
func (w *where) given(condition, value string) {
	if value != "" {
		w.add(condition, storable(value))
	}
}

// newest returns the end of a query for one page, with the arguments for it. The query is planned for
// its own values, because which index serves a filter best depends on them.
func (w *where) newest(idColumn string, limit int) (string, []any) {
	sql := " WHERE " + strings.Join(w.conditions, " AND ") + " ORDER BY " + idColumn + " DESC LIMIT " + strconv.Itoa(limit)
	return sql, append([]any{pgx.QueryExecModeCacheDescribe}, w.args...)
}

// storable replaces the bytes that a PostgreSQL text value cannot hold.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// unsealed reads one sealed value and opens it.
func (q *Queries) unsealed(ctx context.Context, place, sql string, args ...any) ([]byte, error) {
	sealed, err := scalar[[]byte](ctx, q, sql, args...)
	if err != nil {
		return nil, err
	}
	return q.box.Open(place, sealed)
}

// lockKey is the SQL for the key of the advisory lock that $1 names.
const lockKey = `hashtextextended(current_schema() || $1, 0)`

// advisoryLock holds a named lock until the transaction ends.
func (q *Queries) advisoryLock(ctx context.Context, name string) error {
	return q.exec(ctx, `SELECT pg_advisory_xact_lock(`+lockKey+`)`, name)
}
