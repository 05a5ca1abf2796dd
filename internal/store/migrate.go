package store

import (
	"context"
	"embed"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations/*.sql
var migrations embed.FS

const latest = math.MaxInt64

// migrateTo brings the schema up to a version. Replicas that start together take turns.
func (s *Store) migrateTo(ctx context.Context, version int64) error {
	schema, err := scalar[string](ctx, &s.Queries, `SELECT current_schema()`)
	if err != nil {
		return fmt.Errorf("find the database schema: %w", err)
	}
	locker, err := lock.NewPostgresSessionLocker(
		lock.WithLockID(int64(crc32.ChecksumIEEE([]byte("holdpoint migrations "+schema)))), lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(s.pool), files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	defer func() { _ = provider.Close() }()
	if _, err := provider.UpTo(ctx, version); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if version != latest {
		stored = max(stored, version)
	}
	if err == nil && stored > known {
		return fmt.Errorf("the database is at version %d and this Holdpoint knows only up to %d; run a newer release", stored, known)
	}
	return err
}
