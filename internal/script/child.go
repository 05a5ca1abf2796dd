package script

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// order is a line from the server to the child: an empty one to ask whether it is up, the script, and then the answer to each call.
type order struct {
	Source    string         `json:"source,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Memory    int64          `json:"memory,omitzero"`
	CheckOnly bool           `json:"check_only,omitzero"`

	Reply   jsontext.Value `json:"reply,omitzero"`
	Refusal string         `json:"refusal,omitzero"`
}

// report is a line from the child: an empty one to say that it is up, then logs and calls, and last how the script ended.
type report struct {
	Log     *string        `json:"log,omitzero"`
	Call    *toolCall      `json:"call,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Failure *Failure       `json:"failure,omitzero"`
}

type toolCall struct {
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
}

func writeLine[T any](w io.Writer, message *T) error {
	line, err := json.Marshal(message, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

var (
	errTime    = errors.New("the script ran out of time")
	errCompute = errors.New("the script computed for too long")
)

// child is the process in which one script runs.
type child struct {
	orders      io.Writer
	reports     *bufio.Scanner
	crash       head
	ctx         context.Context
	kill        context.CancelCauseFunc
	stop        func()
	computeLeft time.Duration
}

func startChild() (*child, error) {
	program, err := executable()
	if err != nil {
		return nil, err
	}
	c := &child{computeLeft: time.Hour}
	c.ctx, c.kill = context.WithCancelCause(context.Background())
	cmd := exec.CommandContext(c.ctx, program)
	// glibc would otherwise reserve 64 MiB of the child's address space for each thread.
	cmd.Env = []string{workerVariable + "=1", "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1", "TZ=UTC"}
	cmd.Args, cmd.Stderr = []string{"holdpoint-script"}, &c.crash
	c.stop = sync.OnceFunc(func() {
		c.kill(nil)
		_ = cmd.Wait() // The child is always killed; what it wrote says how the script ended.
	})

	orders, inErr := cmd.StdinPipe()
	reports, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		c.stop()
		return nil, err
	}
	c.orders, c.reports = orders, bufio.NewScanner(reports)
	c.reports.Buffer(nil, 2*maxOutput)
	return c, nil
}

// greet has the child killed when ctx ends, and reports whether it is up.
func (c *child) greet(ctx context.Context) bool {
	context.AfterFunc(ctx, func() { c.kill(context.Cause(ctx)) })
	_, err := c.exchange(new(order))
	return err == nil
}

// exchange sends an order, if there is one, and waits for the next report. The wait counts as computing.
func (c *child) exchange(next *order) (*report, error) {
	started, timer := time.Now(), time.AfterFunc(c.computeLeft, func() { c.kill(errCompute) })
	defer func() {
		timer.Stop()
		c.computeLeft -= time.Since(started)
	}()

	if next != nil {
		if err := writeLine(c.orders, next); err != nil {
			return nil, err
		}
	}
	if !c.reports.Scan() {
		return nil, io.ErrUnexpectedEOF
	}
	var r report
	return &r, json.Unmarshal(c.reports.Bytes(), &r)
}

// explain says why the child stopped answering. What the child wrote on dying is matched and never passed on.
func (c *child) explain(ctx context.Context, limits Limits) *Failure {
	cause := context.Cause(c.ctx)
	c.stop()
	crash := string(c.crash)
	switch {
	case errors.Is(cause, errCompute):
		return &Failure{"time_limit", fmt.Sprintf("The script computed for more than %s.", limits.Compute)}
	case errors.Is(cause, errTime):
		return &Failure{"time_limit", fmt.Sprintf("The script ran for more than %s.", limits.Time)}
	case ctx.Err() != nil:
		return &Failure{"cancelled", "The script was stopped because its caller went away."}
	case strings.Contains(crash, "stack exceeds"):
		return stackFailure
	case strings.Contains(crash, outOfMemory), strings.Contains(crash, "allocate"), strings.Contains(crash, "address space"):
		return &Failure{"memory_limit", fmt.Sprintf("The script used more than %d MiB of memory.", limits.Memory>>20)}
	default:
		return &Failure{"crashed", "The script's process ended without an answer."}
	}
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const size = 1024
	*h = append(*h, p[:min(len(p), size-len(*h))]...)
	return len(p), nil
}
