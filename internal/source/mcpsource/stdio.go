package mcpsource

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

// exitGrace is how long a child gets to exit after its input ends, and again after it is asked to.
const exitGrace = time.Second

var errExited = errors.New("the server's command exited")

// basics are the variables that a child inherits.
var basics = []string{"HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER"}

// child is the stdio transport. The child's standard error is discarded, because servers print arguments and secrets there.
type child struct {
	session *session
	process *os.Process
	input   *os.File
	turn    chan struct{} // held while a line is written

	exited  chan struct{}
	exitErr error
}

func environment(spec *Spec, credential string) []string {
	env := []string{} // nil would pass on everything
	for _, name := range basics {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range spec.Env {
		env = append(env, name+"="+value)
	}
	if credential != "" {
		env = append(env, spec.CredentialIn+"="+credential) // the last of a name wins
	}
	return env
}

// spawn starts the command as the session's transport.
func spawn(c *session, spec *Spec, credential string) error {
	cmd := exec.Command(spec.Command[0], spec.arguments()...) //nolint:noctx // Close ends it, in steps.
	cmd.Dir, cmd.Env, cmd.SysProcAttr = spec.Dir, environment(spec, credential), childAttributes()

	// These are our own pipes: a write can have a deadline, and Wait does not cut off the last reply.
	stdin, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, input.Close())
	}
	defer stdout.Close()
	cmd.Stdin, cmd.Stdout = stdin, stdout

	t := &child{session: c, input: input, turn: make(chan struct{}, 1), exited: make(chan struct{})}
	c.transport = t
	started := make(chan error)
	go t.run(cmd, output, started)
	if err := <-started; err != nil {
		_, _ = input.Close(), output.Close()
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the command %q or its directory was not found", spec.Command[0])
		}
		return fmt.Errorf("the command cannot be started: %w", err)
	}
	go t.read(output)
	return nil
}

func (t *child) run(cmd *exec.Cmd, output *os.File, started chan<- error) {
	// Linux signals the child when the thread that started it ends, so that thread must stay.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	err := cmd.Start()
	t.process = cmd.Process
	if started <- err; err != nil {
		return
	}
	_ = cmd.Wait() // the state below says the same
	t.exitErr = fmt.Errorf("%w (%s); run it by hand to see what it prints", errExited, cmd.ProcessState)
	close(t.exited)
	t.session.retire()

	killGroup(t.process)
	time.AfterFunc(exitGrace, func() { _ = output.Close() }) // in case a process outside the group holds the pipe
}

// oversizedID finds a response's id at either end of a line. Servers write it first or last.
var oversizedID = regexp.MustCompile(`^\{\s*(?:"jsonrpc":\s*"2\.0",\s*)?"id":\s*(\d+),\s*"(?:result|error|jsonrpc)"|"id":\s*(\d+)(?:,\s*"jsonrpc":\s*"2\.0")?\s*\}$`)

func (t *child) read(output io.Reader) {
	c := t.session
	for lines := bufio.NewReaderSize(output, 1<<16); ; {
		line, err := mcpwire.ReadLine(lines)
		if errors.Is(err, mcpwire.ErrTooLarge) {
			if found := oversizedID.FindSubmatch(line); found != nil {
				if x := c.answered(jsontext.Value(string(found[1]) + string(found[2]))); x != nil {
					x.settle(outcome{err: err})
				}
			}
			continue
		}
		if err != nil {
			break
		}
		// A line that is not a message is the server's own printing.
		if m, err := mcpwire.Parse(bytes.Clone(line)); err == nil {
			c.route(m)
		}
	}

	c.retire()
	t.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, x := range c.inFlight {
		x.settle(outcome{err: t.exitErr})
	}
}

func (t *child) start(x *exchange) error {
	x.track(true)
	return t.send(x.ctx, &x.request)
}

func (t *child) send(ctx context.Context, m *mcpwire.Message) error {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return notSent(context.Cause(ctx))
	}

	// A child that does not read fills the pipe, and then only a deadline ends the write.
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = t.input.SetWriteDeadline(time.Now())
		close(interrupted)
	})
	n, err := t.input.Write(append(m.Encode(), '\n'))
	if !stop() {
		<-interrupted
		_ = t.input.SetWriteDeadline(time.Time{})
	}

	switch {
	case err == nil:
		return nil
	case n == 0 && ctx.Err() != nil:
		return notSent(context.Cause(ctx))
	}
	// The child is gone, or has half a line that would spoil the next.
	t.session.retire()
	_ = t.input.Close()
	if n > 0 {
		return errNoReply
	}
	select {
	case <-t.exited:
		return goneError{t.exitErr}
	case <-time.After(exitGrace):
		return errForgotten
	}
}

// goneError is errForgotten with the reason why the child exited.
type goneError struct{ error }

func (goneError) Is(target error) bool { return target == errForgotten }

func (t *child) listen() {
	if t.session.sessionless() && t.session.toolsChange() {
		t.session.sendBriefly(listenRequest)
	}
}

// close ends the child's input, then asks it to exit, then kills it.
func (t *child) close() {
	_ = t.input.Close()
	for _, insist := range []func(*os.Process){terminateGroup, killGroup} {
		select {
		case <-t.exited:
			return
		case <-time.After(exitGrace):
			insist(t.process)
		}
	}
	<-t.exited
}
