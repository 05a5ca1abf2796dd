package postgres

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres"
)

// downloadMajor is the version fetched for a new cluster when none is installed.
const downloadMajor = 18

var downloads = map[int]embeddedpostgres.PostgresVersion{
	14: embeddedpostgres.V14,
	15: embeddedpostgres.V15,
	16: embeddedpostgres.V16,
	17: embeddedpostgres.V17,
	18: embeddedpostgres.V18,
}

// cacheDir is where downloads are kept. Root's must be open to PostgreSQL's user.
func cacheDir() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/cache/holdpoint", nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "holdpoint"), err
}

// download fetches PostgreSQL into cache, once, and returns its programs' directory.
func download(ctx context.Context, major int, cache string, config embeddedpostgres.Config) (string, error) {
	version, ok := downloads[major]
	if !ok {
		return "", errors.New("no such download")
	}
	target := filepath.Join(cache, "postgresql-"+string(version))
	bin := filepath.Join(target, "bin")
	if _, err := os.Stat(bin); err == nil {
		return bin, nil
	}
	if err := os.MkdirAll(cache, 0o755); err != nil { //nolint:gosec // public programs, run by another user
		return "", err
	}
	scratch, err := os.MkdirTemp(cache, ".download-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	slog.Info("PostgreSQL is not installed; downloading it", "version", version, "to", target)
	unpacked := filepath.Join(scratch, "unpacked")
	// The library only fetches on its way to starting a server on a port. An
	// encoding that does not exist stops it there, with the programs unpacked.
	fetcher := embeddedpostgres.NewDatabase(config.Version(version).Encoding("none").Port(0).Logger(io.Discard).
		CachePath(scratch).BinariesPath(unpacked).RuntimePath(filepath.Join(scratch, "run")))
	finished := make(chan error, 1)
	go func() { finished <- fetcher.Start() }()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err = <-finished:
	}
	// It makes its runtime directory only after unpacking everything.
	if _, statErr := os.Stat(filepath.Join(scratch, "run")); statErr != nil {
		return "", err
	}
	return bin, os.Rename(unpacked, target)
}
