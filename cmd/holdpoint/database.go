package main

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/internal/embedded/postgres"
	"github.com/holdpoint/holdpoint/internal/store"
)

// database is the flags that say where Holdpoint's data is, and under which key.
type database struct {
	DataDir       string `default:"${data_dir}" placeholder:"DIR" help:"Where the private PostgreSQL, the encryption key and the journal's spool are kept."`
	DatabaseURL   string `group:"Outside services" placeholder:"URL" help:"Use this PostgreSQL instead of a private one."`
	EncryptionKey string `group:"Outside services" placeholder:"BASE64" help:"32 bytes that every replica shares (default: the data directory's). Prefer the variable."`
}

// open takes the data directory, and starts the private PostgreSQL unless another is named, for as long as run runs.
func (d *database) open(ctx context.Context, run func(dir *datadir.Dir, url string, key []byte) error) (err error) {
	dir, err := datadir.Open(ctx, d.DataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	key, err := d.key(dir)
	if err != nil {
		return err
	}
	defer func() {
		if errors.Is(err, store.ErrWrongKey) {
			err = errors.Join(err, dir.DiscardNewKey())
		}
	}()
	if d.DatabaseURL != "" {
		return run(dir, d.DatabaseURL, key)
	}
	private, err := postgres.Start(ctx, dir.Path())
	if err != nil {
		return err
	}
	return errors.Join(run(dir, private.URL, key), private.Stop())
}

func (d *database) key(dir *datadir.Dir) ([]byte, error) {
	if d.EncryptionKey == "" {
		return dir.Key()
	}
	return decodeKey(d.EncryptionKey)
}

func decodeKey(text string) ([]byte, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil {
		return nil, errors.New("the encryption key is not base64; make one with `openssl rand -base64 32`")
	}
	return key, nil
}
