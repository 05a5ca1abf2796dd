package main

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/store"
)

// These commands run while no replica does.

const afterRecovery = "At its next start Holdpoint freezes every workspace, ends open runs, and marks open calls unknown. Nothing is sent again."

type restoreCmd struct {
	File     string   `arg:"" type:"existingfile" help:"A file from holdpoint backup."`
	Database database `embed:""`
}

func (c *restoreCmd) Run(ctx context.Context, t *cli.Terminal) error {
	backup, err := zip.OpenReader(c.File)
	if err != nil {
		return fmt.Errorf("%s is not a Holdpoint backup", c.File)
	}
	defer backup.Close()
	return c.Database.open(ctx, func(dir *datadir.Dir, url string, key []byte) error {
		if err := store.Restore(ctx, url, key, backup); err != nil {
			return err
		}
		if c.Database.DatabaseURL == "" {
			if err := dir.SetKey(key); err != nil {
				return err
			}
		}
		t.Say("Restored. " + afterRecovery)
		return nil
	})
}

type recoverCmd struct {
	Database database `embed:""`
}

func (c *recoverCmd) Run(ctx context.Context, t *cli.Terminal) error {
	err := c.Database.alone(ctx, "recover", "database", func(_ *datadir.Dir, db *store.Store) error { return db.NeedRecovery(ctx) })
	if err == nil {
		t.Say(afterRecovery)
	}
	return err
}

type rotateCmd struct {
	NewEncryptionKey string   `placeholder:"BASE64" help:"The key to move to. Without it, a random one replaces the data directory's. Prefer the variable."`
	Database         database `embed:""`
}

func (c *rotateCmd) Run(ctx context.Context, t *cli.Terminal) (err error) {
	key, inDataDir := secret.NewKey(), c.Database.EncryptionKey == ""
	if c.NewEncryptionKey != "" {
		if key, err = decodeKey(c.NewEncryptionKey); err != nil {
			return err
		}
	} else if !inDataDir {
		return errors.New("the key is not the data directory's, so give the new one in HOLDPOINT_NEW_ENCRYPTION_KEY")
	}
	err = c.Database.alone(ctx, "rotate", "encryption_key", func(dir *datadir.Dir, db *store.Store) error {
		return db.RotateKey(ctx, key, func() error {
			if inDataDir {
				return dir.SetKey(key)
			}
			return nil
		})
	})
	if err == nil {
		t.Say("Rotated. The old key no longer opens this database; keep it for as long as you keep backups from before now.")
	}
	return err
}

// alone runs do on the database if no replica is running, and journals that it did.
func (d *database) alone(ctx context.Context, action, resource string, do func(*datadir.Dir, *store.Store) error) error {
	return d.open(ctx, func(dir *datadir.Dir, url string, key []byte) error {
		db, err := store.Open(ctx, url, key)
		if err != nil {
			return err
		}
		defer db.Close()
		if err := db.Alone(ctx, func() error { return do(dir, db) }); err != nil {
			return err
		}
		return db.Journal(ctx, journal.Change(identity.DataDir(store.DefaultWorkspace), action, resource, ""))
	})
}
