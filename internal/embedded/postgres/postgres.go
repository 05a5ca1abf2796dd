// Package postgres runs a private PostgreSQL under the data directory.
//
// It listens on no port, only on a socket that other users cannot reach, and
// every commit is on disk before it is acknowledged. It is started again if it
// dies, and a later Start recovers from Holdpoint being killed at any moment.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	superuser = "holdpoint"
	database  = "holdpoint"

	// A socket's path may have 103 bytes on macOS and 107 on Linux.
	maxSocketDir = 103 - len("/"+socketFile)
	socketFile   = ".s.PGSQL.5432"

	pollInterval = 20 * time.Millisecond
	restartDelay = time.Second
)

var defaultSettings = []string{
	"listen_addresses=",
	"port=5432",
	"unix_socket_permissions=0700",
	"fsync=on",
	"synchronous_commit=on",
	"full_page_writes=on",
	"max_connections=200",
	"timezone=UTC",
	"jit=off",
	// Failed statements and their details quote values.
	"log_min_messages=log",
	"log_min_error_statement=panic",
	"log_error_verbosity=terse",
	"log_checkpoints=off",
}

// Server is a running private PostgreSQL.
type Server struct {
	// URL connects a superuser to the database "holdpoint".
	URL string

	cluster *cluster
	// outsideSocket is the socket's directory when the cluster's own will not do.
	outsideSocket string
	settings      []string
	cancel        context.CancelFunc
	stopped       chan error
}

// Start runs PostgreSQL in dataDir/postgres, creating the cluster if need be,
// and returns once it answers. ctx bounds the start alone. Settings, as
// name=value, override the defaults.
//
// The caller must hold dataDir: a PostgreSQL found running there is taken for
// an orphan and shut down.
func Start(ctx context.Context, dataDir string, settings ...string) (*Server, error) {
	cluster, err := openCluster(ctx, dataDir)
	if err != nil {
		return nil, fmt.Errorf("cannot start PostgreSQL: %w", err)
	}
	s := &Server{cluster: cluster, settings: settings, stopped: make(chan error, 1)}
	if err := s.start(ctx); err != nil {
		return nil, fmt.Errorf("cannot start PostgreSQL: %w", errors.Join(err, s.removeOutsideSocket()))
	}
	return s, nil
}

func (s *Server) start(ctx context.Context) error {
	if err := s.placeSocket(); err != nil {
		return err
	}
	running, err := s.launch(ctx)
	if err != nil {
		return err
	}
	if err := EnsureDatabase(ctx, s.url("postgres"), database); err != nil {
		return errors.Join(err, running.stop())
	}
	s.URL = s.url(database)
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() { s.stopped <- s.supervise(ctx, running) }()
	return nil
}

// Stop shuts PostgreSQL down cleanly, ending any open connections. Call it once.
func (s *Server) Stop() error {
	s.cancel()
	return errors.Join(<-s.stopped, s.removeOutsideSocket())
}

// supervise keeps PostgreSQL running until ctx ends.
func (s *Server) supervise(ctx context.Context, running *process) error {
	for {
		select {
		case <-ctx.Done():
			return running.stop()
		case <-running.exited:
		}
		// A service manager signals every process at once; that is no crash.
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(restartDelay):
		}
		slog.Error("the private PostgreSQL is down; starting it again", "log", s.cluster.log)
		if next, err := s.launch(ctx); err == nil {
			running = next
		}
	}
}

// launch starts the postmaster and waits until it accepts connections.
func (s *Server) launch(ctx context.Context) (*process, error) {
	home, err := s.cluster.claim(ctx)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	if err := s.cluster.initialize(ctx, home); err != nil {
		return nil, err
	}

	socketDir := cmp.Or(s.outsideSocket, s.cluster.childPath())
	args := []string{"-D", filepath.Join(s.cluster.childPath(), dataFolder), "-k", socketDir}
	for _, setting := range slices.Concat(defaultSettings, s.settings) {
		args = append(args, "-c", setting)
	}
	running, err := s.cluster.run(home, "postgres", args...)
	if err != nil {
		return nil, err
	}
	for {
		conn, err := pgconn.Connect(ctx, s.url("postgres"))
		if err == nil {
			_ = conn.Close(ctx)
			return running, nil
		}
		select {
		case <-running.exited:
			return nil, s.cluster.explain(running.err)
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), err, running.stop())
		case <-time.After(pollInterval):
		}
	}
}

// placeSocket moves the socket to a private temporary directory when the
// cluster's path is too long for one, or would be read as a list of paths.
func (s *Server) placeSocket() (err error) {
	if len(s.cluster.home) <= maxSocketDir && !strings.Contains(s.cluster.home, ",") {
		return nil
	}
	// Not $TMPDIR, which may be as deep or, for root, closed to PostgreSQL's user.
	if s.outsideSocket, err = os.MkdirTemp("/tmp", "holdpoint-socket-"); err != nil {
		return err
	}
	return s.cluster.account.own(s.outsideSocket)
}

func (s *Server) removeOutsideSocket() error {
	if s.outsideSocket == "" {
		return nil
	}
	return os.RemoveAll(s.outsideSocket)
}

func (s *Server) url(database string) string {
	query := url.Values{"host": {cmp.Or(s.outsideSocket, s.cluster.home)}, "port": {"5432"}, "sslmode": {"disable"}}
	// PostgreSQL's own tools do not read "+" as a space.
	return "postgres://" + superuser + "@/" + database + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// EnsureDatabase creates a database on the server at serverURL unless it exists.
func EnsureDatabase(ctx context.Context, serverURL, name string) error {
	conn, err := pgx.Connect(ctx, serverURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var exists bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", name).Scan(&exists)
	if err != nil || exists {
		return err
	}
	_, err = conn.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
	return err
}
