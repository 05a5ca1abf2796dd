// Package driver runs the real holdpoint binary and talks to it as its users
// do: by command line and HTTP. The end-to-end tests and the benchmark share it.
package driver

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"time"
)

// patience is long enough for a start on a busy machine.
const patience = 2 * time.Minute

// Process is a running program whose output is kept.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // set before exited is closed

	mu     sync.Mutex
	output bytes.Buffer
}

// Start starts cmd, taking over its standard output and error.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p, p
	cmd.WaitDelay = time.Second // children of a killed process may keep its output open
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// Write takes the program's output.
func (p *Process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

// Output returns what the program has printed so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Pid returns the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Await waits for the output to match pattern, and returns the last group of the match.
func (p *Process) Await(ctx context.Context, pattern string) (string, error) {
	expression := regexp.MustCompile(pattern)
	var match []string
	err := p.until(ctx, "output matching "+pattern, func() bool {
		match = expression.FindStringSubmatch(p.Output())
		return match != nil
	})
	if err != nil {
		return "", err
	}
	return match[len(match)-1], nil
}

func (p *Process) until(ctx context.Context, what string, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !done() {
		select {
		case <-p.exited:
			return fmt.Errorf("waiting for %s: the program ended (%s) after printing:\n%s", what, p.cmd.ProcessState, p.Output())
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w; the program printed:\n%s", what, ctx.Err(), p.Output())
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Stop interrupts the program, as Ctrl-C does, and returns how it ended.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(os.Interrupt) // it may have ended already
	select {
	case <-p.exited:
		return p.err
	case <-time.After(patience):
		p.Kill()
		return fmt.Errorf("the program ignored an interrupt; it printed:\n%s", p.Output())
	}
}

// Kill ends the program with SIGKILL.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}
