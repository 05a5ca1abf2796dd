package main

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/loop"
)

const (
	startPatience = 5 * time.Minute
	startAgain    = 300 * time.Millisecond
)

// node is a program that is killed and started again. One goroutine at a time may do either.
type node struct {
	name string

	// launch starts the program and returns its URL or address once it is ready.
	launch func(context.Context) (*driver.Process, string, error)

	process *driver.Process
	// lives are all of its processes so far, for their output.
	lives   []*driver.Process
	address atomic.Pointer[net.TCPAddr]
}

// start tries until the program is up, as a service manager does: a replica exits if it starts without PostgreSQL.
func (n *node) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for {
		process, address, err := n.launch(ctx)
		if process == nil {
			return fmt.Errorf("start %s: %w", n.name, err)
		}
		n.process, n.lives = process, append(n.lives, process)
		if err == nil {
			port, err := netip.ParseAddrPort(strings.TrimPrefix(address, "http://"))
			n.address.Store(net.TCPAddrFromAddrPort(port))
			return err
		}
		process.Kill()
		if !loop.Sleep(ctx, startAgain) {
			return fmt.Errorf("start %s: %w", n.name, err)
		}
	}
}

// end signals the program and returns how it ended. Links forget its port first, which anyone may take next.
func (n *node) end(signal os.Signal) error {
	n.address.Store(nil)
	if n.process == nil {
		return nil
	}
	_ = n.process.Signal(signal) // Wait tells of one that had ended already
	return n.process.Wait()
}

func (n *node) target() net.Addr {
	if address := n.address.Load(); address != nil {
		return address
	}
	return nil
}

func (n *node) output() []byte {
	var all []byte
	for _, life := range n.lives {
		all = append(all, life.Output()...)
	}
	return all
}

// upstreamNode runs this program's own upstream.
func upstreamNode(log string) *node {
	return &node{name: "the upstream", launch: func(ctx context.Context) (*driver.Process, string, error) {
		self, err := os.Executable()
		if err != nil {
			return nil, "", err
		}
		return launch(ctx, exec.CommandContext(context.WithoutCancel(ctx), self, "upstream", log), driver.Listening)
	}}
}

// temporalNode runs Temporal's own command line on a database file, so that it remembers across its kills.
func temporalNode(program, file string) *node {
	return &node{name: "Temporal", launch: func(ctx context.Context) (*driver.Process, string, error) {
		free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, "", err
		}
		_, port, _ := net.SplitHostPort(free.Addr().String())
		_ = free.Close()
		process, _, err := launch(ctx, exec.CommandContext(context.WithoutCancel(ctx), program, "server", "start-dev", "--headless",
			"--ip", "127.0.0.1", "--port", port, "--namespace", "holdpoint", "--db-filename", file, "--log-level", "error",
			"--sqlite-pragma", "journal_mode=wal", "--sqlite-pragma", "synchronous=normal",
			"--dynamic-config-value", "matching.numTaskqueueReadPartitions=1",
			"--dynamic-config-value", "matching.numTaskqueueWritePartitions=1",
		), `Server: +\S+:`+port+`\n`)
		return process, free.Addr().String(), err
	}}
}

// launch starts a program and returns what matches ready in its output.
func launch(ctx context.Context, cmd *exec.Cmd, ready string) (*driver.Process, string, error) {
	process, err := driver.Start(cmd)
	if err != nil {
		return nil, "", err
	}
	match, err := process.Await(ctx, ready)
	return process, match, err
}
