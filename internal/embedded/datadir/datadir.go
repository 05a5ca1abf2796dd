// Package datadir owns Holdpoint's data directory. One server holds it at a
// time, and the hold ends with the process, however the process ends. Its
// secrets are readable by their owner alone and are never seen half written.
package datadir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const (
	lockFile = "lock"

	// Find holds the lock for an instant, which must not look like a server.
	lockPatience = time.Second
	lockRetry    = 20 * time.Millisecond
)

// ErrInUse means that another server holds the data directory.
var ErrInUse = errors.New("in use by another Holdpoint")

// Dir is a data directory that this process holds.
type Dir struct {
	path    string
	lock    *flock.Flock
	madeKey bool
}

// Open creates the directory if need be and holds it until Close.
func Open(ctx context.Context, path string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data directory: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	dir := &Dir{path: path, lock: flock.New(filepath.Join(path, lockFile))}
	switch _, err := dir.lock.TryLockContext(ctx, lockRetry); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("the data directory %s is %w: stop it, or choose another with --data-dir", path, ErrInUse)
	case err != nil:
		return nil, fmt.Errorf("cannot lock the data directory: %w", err)
	}
	// A server that was killed left its address behind.
	if err := dir.unpublish(); err != nil {
		return nil, errors.Join(err, dir.lock.Close())
	}
	held.Store(dir, path)
	return dir, nil
}

// Path returns the directory's absolute path.
func (d *Dir) Path() string { return d.path }

// Close withdraws what Publish wrote and lets another server take the directory.
func (d *Dir) Close() error {
	held.Delete(d)
	return errors.Join(d.unpublish(), d.lock.Close())
}

func (d *Dir) unpublish() error {
	if err := os.Remove(filepath.Join(d.path, serverFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// write replaces a file with mode 0600. After a power cut the file is whole or as it was.
func (d *Dir) write(name string, content []byte) error {
	err := renameio.WriteFile(filepath.Join(d.path, name), content, 0o600, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(d.path))
	if err != nil {
		return err
	}
	// renameio syncs the file, and not the rename.
	dir, err := os.Open(d.path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
