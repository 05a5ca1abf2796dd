package store

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
)

const manifestName = "holdpoint-backup.json"

// Manifest describes a backup: a zip file with one member per table, in PostgreSQL's COPY format.
type Manifest struct {
	SchemaVersion int64     `json:"schema_version"`
	CreatedAt     time.Time `json:"created_at"`
	Tables        []string  `json:"tables"`
}

// tables returns Holdpoint's tables in the order of their creation, which puts each after those that it refers to.
func (q *Queries) tables(ctx context.Context) ([]string, error) {
	return scalars[string](ctx, q, `SELECT relname::text FROM pg_class
		WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname <> $1 ORDER BY oid`, goose.DefaultTablename)
}

// Backup writes one consistent view of the database. What is encrypted there stays so, and the key is not included.
func (s *Store) Backup(ctx context.Context, w io.Writer) error {
	archive := zip.NewWriter(w)
	return s.Read(ctx, func(q *Queries) (err error) {
		manifest := Manifest{CreatedAt: time.Now().UTC()}
		if manifest.SchemaVersion, err = scalar[int64](ctx, q, `SELECT max(version_id) FROM `+goose.DefaultTablename); err != nil {
			return err
		}
		if manifest.Tables, err = q.tables(ctx); err != nil {
			return err
		}
		for _, table := range manifest.Tables {
			member, err := archive.Create(table)
			if err != nil {
				return err
			}
			if _, err := q.db.(pgx.Tx).Conn().PgConn().CopyTo(ctx, member, `COPY `+pgx.Identifier{table}.Sanitize()+` TO STDOUT`); err != nil {
				return fmt.Errorf("copy table %s: %w", table, err)
			}
		}
		member, err := archive.Create(manifestName)
		if err != nil {
			return err
		}
		if err := json.MarshalWrite(member, manifest); err != nil {
			return err
		}
		return archive.Close()
	})
}

// ReadManifest returns what a backup says of itself.
func ReadManifest(backup fs.FS) (*Manifest, error) {
	manifest := new(Manifest)
	data, err := fs.ReadFile(backup, manifestName)
	if err != nil || json.Unmarshal(data, manifest) != nil {
		return nil, errors.New("this is not a Holdpoint backup")
	}
	return manifest, nil
}

// Restore loads a backup into a database that Holdpoint has never started on, whole or not at all,
// and marks it as needing recovery. key must be the backup's encryption key.
func Restore(ctx context.Context, url string, key []byte, backup fs.FS) error {
	manifest, err := ReadManifest(backup)
	if err != nil {
		return err
	}
	s, err := connect(ctx, url)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Alone(ctx, func() error {
		if err := s.requireUnused(ctx); err != nil {
			return err
		}
		if err := s.migrateTo(ctx, manifest.SchemaVersion); err != nil {
			return err
		}
		return s.Tx(ctx, func(q *Queries) error {
			if err := q.load(ctx, backup); err != nil {
				return err
			}
			if _, err := q.openRing(ctx, key); err != nil {
				return err
			}
			return q.NeedRecovery(ctx)
		})
	})
}

func (q *Queries) requireUnused(ctx context.Context) error {
	used, err := scalar[bool](ctx, q, `SELECT to_regclass('key_rings') IS NOT NULL`)
	if used {
		used, err = scalar[bool](ctx, q, `SELECT EXISTS (SELECT FROM key_rings)`)
	}
	if used {
		return errors.New("this database already holds a Holdpoint; restore into a new data directory or an empty database")
	}
	return err
}

func (q *Queries) load(ctx context.Context, backup fs.FS) error {
	tables, err := q.tables(ctx)
	if err != nil {
		return err
	}
	if err := q.exec(ctx, `DELETE FROM workspaces`); err != nil {
		return err
	}
	for _, table := range tables {
		member, err := backup.Open(table)
		if err != nil {
			return fmt.Errorf("the backup lacks table %s", table)
		}
		_, err = q.db.(pgx.Tx).Conn().PgConn().CopyFrom(ctx, member, `COPY `+pgx.Identifier{table}.Sanitize()+` FROM STDIN`)
		if err = errors.Join(err, member.Close()); err != nil {
			return fmt.Errorf("load table %s: %w", table, err)
		}
	}
	// Each identity column goes on after its highest value.
	statements, err := scalars[string](ctx, q, `SELECT format('SELECT setval(%L, max(%I)) FROM %I',
			pg_get_serial_sequence(quote_ident(table_name), column_name), column_name, table_name)
		FROM information_schema.columns WHERE table_schema = current_schema() AND is_identity = 'YES' AND table_name = ANY($1)`, tables)
	for _, statement := range append(statements, `SELECT setval(pg_get_serial_sequence('journal', 'seq'),
		greatest((SELECT max(seq) FROM journal), (SELECT max(last_seq) FROM journal_seals)))`) {
		err = errors.Join(err, q.exec(ctx, statement))
	}
	return err
}
