package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	dataFolder = "data"
	// draftFolder becomes dataFolder only when initdb has finished.
	draftFolder = "data.new"
	pidFile     = dataFolder + "/postmaster.pid"

	orphanPatience = 2 * time.Minute
)

// cluster is PostgreSQL's files, and the programs and user that work on them.
type cluster struct {
	home    string
	log     string
	bin     string
	account account
}

func openCluster(ctx context.Context, dataDir string) (*cluster, error) {
	dataDir, err := filepath.Abs(dataDir)
	if err != nil {
		return nil, err
	}
	c := &cluster{home: filepath.Join(dataDir, "postgres"), log: filepath.Join(dataDir, "postgres.log")}
	if err := os.MkdirAll(c.home, 0o700); err != nil {
		return nil, err
	}
	if c.account, err = accountFor(c.home); err != nil {
		return nil, err
	}
	if err := c.account.own(c.home); err != nil {
		return nil, err
	}
	major, err := c.majorVersion()
	if err != nil {
		return nil, err
	}
	if c.bin, err = findPrograms(ctx, c.account, major); err != nil {
		return nil, err
	}
	return c, os.WriteFile(c.log, nil, 0o600)
}

// majorVersion returns the version that made the cluster, or 0 before it is made.
func (c *cluster) majorVersion() (int, error) {
	text, err := os.ReadFile(filepath.Join(c.home, dataFolder, "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(bytes.TrimSpace(text)))
}

// claim opens the cluster's directory and locks it. Every PostgreSQL process
// inherits the open directory and so the lock, which makes the lock proof that
// none is left; a process id in a file is no proof, as ids are used again.
func (c *cluster) claim(ctx context.Context) (*os.File, error) {
	home, err := os.Open(c.home)
	if err != nil {
		return nil, err
	}
	if err := c.evictOrphans(ctx, home); err != nil {
		return nil, errors.Join(err, home.Close())
	}
	for _, stale := range []string{pidFile, socketFile + ".lock", draftFolder} {
		if err := os.RemoveAll(filepath.Join(c.home, stale)); err != nil {
			return nil, errors.Join(err, home.Close())
		}
	}
	return home, nil
}

func (c *cluster) evictOrphans(ctx context.Context, home *os.File) error {
	ctx, cancel := context.WithTimeout(ctx, orphanPatience)
	defer cancel()
	for signalled := false; ; {
		err := syscall.Flock(int(home.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		signalled = signalled || c.interruptPostmaster()
		select {
		case <-ctx.Done():
			return fmt.Errorf("an earlier PostgreSQL is still running in %s: %w", c.home, ctx.Err())
		case <-time.After(pollInterval):
		}
	}
}

// interruptPostmaster asks for a fast shutdown, and reports whether there was anyone to ask.
func (c *cluster) interruptPostmaster() bool {
	text, err := os.ReadFile(filepath.Join(c.home, pidFile))
	if err != nil {
		return false
	}
	line, _, _ := strings.Cut(string(text), "\n")
	pid, err := strconv.Atoi(line)
	if err != nil || pid <= 1 {
		return false
	}
	_ = syscall.Kill(pid, syscall.SIGINT) // it may be gone, with its children about to follow
	return true
}

// initialize makes the cluster unless it exists.
func (c *cluster) initialize(ctx context.Context, home *os.File) error {
	if major, err := c.majorVersion(); err != nil || major != 0 {
		return err
	}
	initdb, err := c.run(home, "initdb", "--pgdata", filepath.Join(c.childPath(), draftFolder),
		"--username", superuser, "--auth-local=trust", "--auth-host=reject",
		"--encoding=UTF8", "--locale=C", "--data-checksums")
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		_ = initdb.stop() // an interrupted initdb reports failure
		return ctx.Err()
	case <-initdb.exited:
	}
	if initdb.err != nil {
		return c.explain(initdb.err)
	}
	if err := os.Rename(filepath.Join(c.home, draftFolder), filepath.Join(c.home, dataFolder)); err != nil {
		return err
	}
	return home.Sync()
}

var logFailure = regexp.MustCompile(`(?m)(?:FATAL|PANIC|error): +(.*)$`)

// explain turns a program's exit into one line, with the cause that it logged.
func (c *cluster) explain(exit error) error {
	cause := fmt.Sprint(exit)
	text, _ := os.ReadFile(c.log)
	if failures := logFailure.FindAllSubmatch(text, -1); failures != nil {
		cause = string(failures[len(failures)-1][1])
	}
	return fmt.Errorf("%s (see %s)", cause, c.log)
}
