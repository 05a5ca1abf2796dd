package store

import (
	"context"
	"errors"

	"github.com/holdpoint/holdpoint/internal/secret"
)

// ErrWrongKey means that the encryption key opens none of the database's key rings.
var ErrWrongKey = errors.New("this data was written with another encryption key than the one given, or than the new one that is made when none is; " +
	"put its own key in the data directory's encryption.key, or in HOLDPOINT_ENCRYPTION_KEY")

// unlock opens the key ring, after making one in a new database.
func (s *Store) unlock(ctx context.Context, key []byte) error {
	first, err := secret.NewBox().Wrap(key)
	if err != nil {
		return err
	}
	if err := s.exec(ctx, `INSERT INTO key_rings SELECT 1, $1 WHERE NOT EXISTS (SELECT FROM key_rings) ON CONFLICT DO NOTHING`, first); err != nil {
		return err
	}
	s.box, err = s.openRing(ctx, key)
	return err
}

func (q *Queries) openRing(ctx context.Context, key []byte) (*secret.Box, error) {
	rings, err := scalars[[]byte](ctx, q, `SELECT wrapped FROM key_rings ORDER BY generation DESC`)
	if err != nil {
		return nil, err
	}
	for _, wrapped := range rings {
		if box, err := secret.Unwrap(key, wrapped); !errors.Is(err, secret.ErrUnreadable) {
			return box, err
		}
	}
	return nil, ErrWrongKey
}

// RotateKey moves the database to a new encryption key and a new data key. Both encryption keys open it until
// keep, which must make the new one durable, has returned; so a crash at any point locks nobody out.
// Call it only while Alone.
func (s *Store) RotateKey(ctx context.Context, key []byte, keep func() error) error {
	rotated, err := s.box.Rotated()
	if err != nil {
		return err
	}
	wrapped, err := rotated.Wrap(key)
	if err != nil {
		return err
	}
	generation, err := scalar[int](ctx, &s.Queries,
		`INSERT INTO key_rings SELECT max(generation) + 1, $1 FROM key_rings RETURNING generation`, wrapped)
	if err != nil {
		return err
	}
	if err := keep(); err != nil {
		return err
	}
	s.box = rotated
	return s.exec(ctx, `DELETE FROM key_rings WHERE generation < $1`, generation)
}
