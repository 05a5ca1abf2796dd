package operate

import (
	"archive/zip"
	"context"
	"errors"
	"net/http"

	"github.com/google/renameio/v2"

	"github.com/holdpoint/holdpoint/internal/cli"
)

// Backup is holdpoint backup.
type Backup struct {
	File string `arg:"" help:"Where to write it, such as holdpoint.zip."`
	cli.Connection
}

// Run replaces the file only once the whole backup has arrived.
func (c *Backup) Run(ctx context.Context, t *cli.Terminal) error {
	file, err := renameio.NewPendingFile(c.File, renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := c.Do(ctx, http.MethodPost, "/v1/backup", nil, file); err != nil {
		return err
	}
	archive, err := zip.OpenReader(file.Name())
	if err != nil {
		return errors.New("the backup was cut short; the server's log has the cause")
	}
	if err := errors.Join(archive.Close(), file.CloseAtomicallyReplace()); err != nil {
		return err
	}
	t.Say("Wrote %s. Restoring it takes the encryption key, which it does not hold: keep that elsewhere.", c.File)
	return nil
}
