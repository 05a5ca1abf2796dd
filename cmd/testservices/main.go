// Command testservices runs a command beside a throwaway PostgreSQL and
// Temporal, which it names in HOLDPOINT_TEST_DATABASE_URL and
// HOLDPOINT_TEST_TEMPORAL_ADDRESS. It exits as the command does.
//
//	go run ./cmd/testservices go test ./gate/...
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/holdpoint/holdpoint/internal/embedded/postgres"
	"github.com/holdpoint/holdpoint/internal/embedded/temporal"
)

func main() {
	err := run(os.Args[1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "testservices:", err)
		os.Exit(1)
	}
}

func run(command []string) (err error) {
	if len(command) == 0 {
		return errors.New("usage: testservices COMMAND [ARGUMENT...]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	dir, err := os.MkdirTemp("", "holdpoint-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// Parallel tests each open a pool, and none of them cuts the power.
	database, err := postgres.Start(ctx, dir, "max_connections=900", "max_locks_per_transaction=256", "fsync=off")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Stop()) }()
	server, err := temporal.Start(ctx, database.URL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(),
		"HOLDPOINT_TEST_DATABASE_URL="+database.URL,
		"HOLDPOINT_TEST_TEMPORAL_ADDRESS="+server.Address)
	return cmd.Run()
}
