package main

import (
	"context"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/holdpoint/holdpoint/internal/embedded/postgres"
)

// database is the run's own PostgreSQL, with every commit synced.
type database struct {
	dir    string
	server *postgres.Server
	socket atomic.Pointer[net.UnixAddr]
	log    []byte
}

func (d *database) start(ctx context.Context) (err error) {
	if d.server, err = postgres.Start(ctx, d.dir); err != nil {
		return err
	}
	address, err := url.Parse(d.server.URL)
	if err == nil {
		d.socket.Store(&net.UnixAddr{Net: "unix", Name: filepath.Join(address.Query().Get("host"), ".s.PGSQL.5432")})
	}
	return err
}

func (d *database) target() net.Addr { return d.socket.Load() }

// stop shuts PostgreSQL down, and keeps the log that the next start would empty.
func (d *database) stop() {
	if d.server == nil {
		return
	}
	_ = d.server.Stop() // it fails after a kill
	log, _ := os.ReadFile(filepath.Join(d.dir, "postgres.log"))
	d.server, d.log = nil, append(d.log, log...)
}

// kill ends the postmaster with SIGKILL, so that the next start recovers from its write-ahead log.
func (d *database) kill() error {
	text, err := os.ReadFile(filepath.Join(d.dir, "postgres", "data", "postmaster.pid"))
	if err != nil {
		return err
	}
	line, _, _ := strings.Cut(string(text), "\n")
	pid, err := strconv.Atoi(line)
	if err != nil {
		return err
	}
	defer d.stop()
	return syscall.Kill(pid, syscall.SIGKILL)
}
