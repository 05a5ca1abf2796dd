// Package script runs JavaScript whose only reach is calling tools through a source.Door.
//
// Each script runs in a child process of its own, with an empty environment and an engine that has no
// files, network or timers. The child is killed at a limit, so no script can stall or exhaust the server.
// The child is this same program: importing the package is all that a binary needs to do.
package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/source"
)

const (
	// MaxSource is the longest script, in bytes.
	MaxSource = 256 << 10

	maxOutput = 1 << 20 // the returned value, or one call's arguments
	maxLogs   = 64 << 10
	maxFrames = 2000
	queueTime = 10 * time.Second
)

// Limits bounds one script. A zero field takes its default.
type Limits struct {
	Time    time.Duration // from start to end, tool calls included
	Compute time.Duration // outside tool calls
	Memory  int64         // bytes
	Calls   int           // including those of the scripts that it calls
}

func (l Limits) withDefaults() Limits {
	return Limits{cmp.Or(l.Time, time.Minute), cmp.Or(l.Compute, 5*time.Second), cmp.Or(l.Memory, 128<<20), cmp.Or(l.Calls, 50)}
}

// Job is one script to run.
type Job struct {
	// Source is the body of an async function that sees args and callTool.
	Source    string
	Arguments jsontext.Value

	// Door admits the script's calls. Without one, callTool throws.
	Door   source.Door
	Limits Limits

	checkOnly bool
}

// Outcome is how a script ended. It may hold values, so it goes to the caller only.
type Outcome struct {
	Status string         `json:"status" enum:"succeeded,failed"`
	Result jsontext.Value `json:"result,omitzero" doc:"What the script returned."`
	Error  *Failure       `json:"error,omitzero"`
	Calls  []InnerCall    `json:"calls" doc:"Every tool call that the script made, in order, however the script ended."`
	Logs   []string       `json:"logs,omitzero" doc:"What the script gave to console.log."`
}

// Failure is why a script did not return.
type Failure struct {
	Code    string `json:"code" enum:"syntax_error,exception,time_limit,memory_limit,stack_limit,output_limit,call_limit,cancelled,crashed"`
	Message string `json:"message"`
}

// InnerCall is one of a script's tool calls, without its result.
type InnerCall struct {
	Tool        string `json:"tool"`
	ID          string `json:"id,omitzero"`
	Status      string `json:"status"`
	Reason      string `json:"reason,omitzero"`
	ApprovalID  string `json:"approval_id,omitzero"`
	ApprovalURL string `json:"approval_url,omitzero"`
}

// slots caps the scripts that run at once, by how deeply they are nested.
// With a pool for each depth, a script never waits for a slot that its own caller holds.
var slots = []chan struct{}{make(chan struct{}, 8), make(chan struct{}, 4), make(chan struct{}, 2)}

// family is what a script shares with the scripts that it calls. They run one at a time.
type family struct {
	depth     int
	callsLeft *int
}

type familyKey struct{}

// Run runs a script once. An error means that it never started; how it failed after that is in the outcome.
func Run(ctx context.Context, job Job) (*Outcome, error) {
	if len(job.Source) > MaxSource {
		return nil, fault.New(fault.TooLarge, "script_too_large", "The script is over %d KiB.", MaxSource>>10)
	}
	job.Limits = job.Limits.withDefaults()
	kin, nested := ctx.Value(familyKey{}).(family)
	if !nested {
		kin.callsLeft = new(job.Limits.Calls)
	}
	if kin.depth == len(slots) {
		return nil, fault.New(fault.TooMany, "scripts_too_deep", "Scripts can be nested only %d deep.", len(slots))
	}

	slot := slots[kin.depth]
	select {
	case slot <- struct{}{}:
		defer func() { <-slot }()
	case <-time.After(queueTime):
		return nil, fault.New(fault.TooMany, "scripts_busy", "Too many scripts are running. This one did not start; try again.")
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	kin.depth++
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, familyKey{}, kin), job.Limits.Time, errTime)
	defer cancel()
	child, up, err := takeChild(ctx)
	if err != nil {
		return nil, fmt.Errorf("start a script's process: %w", err)
	}
	defer child.stop()
	if !job.checkOnly {
		go keepSpare()
	}

	s := supervisor{job: job, child: child, callsLeft: kin.callsLeft, outcome: Outcome{Status: "succeeded", Calls: []InnerCall{}}}
	if s.outcome.Error = s.run(ctx, up); s.outcome.Error != nil {
		s.outcome.Status = "failed"
	}
	return &s.outcome, nil
}

// Check reports a script's first syntax error, without running it. Compiling can be as costly as running, so it too is done in a child.
func Check(body string) error {
	outcome, err := Run(context.Background(), Job{Source: body, checkOnly: true})
	if err == nil && outcome.Error != nil {
		return errors.New(outcome.Error.Message)
	}
	return err
}

// supervisor is the server's side of one script.
type supervisor struct {
	job       Job
	child     *child
	callsLeft *int
	outcome   Outcome
}

func (s *supervisor) run(ctx context.Context, up bool) *Failure {
	limits := s.job.Limits
	// The clock for computing starts once the child is up, so a busy machine's slow start is not charged to the script.
	if !up {
		return s.child.explain(ctx, limits)
	}
	s.child.computeLeft = limits.Compute

	next := &order{Source: s.job.Source, Arguments: s.job.Arguments, Memory: limits.Memory, CheckOnly: s.job.checkOnly}
	for {
		r, err := s.child.exchange(next)
		switch {
		case err != nil:
			return s.child.explain(ctx, limits)
		case r.Log != nil:
			s.outcome.Logs, next = append(s.outcome.Logs, *r.Log), nil
		case r.Call == nil:
			s.outcome.Result = r.Result
			return r.Failure
		case *s.callsLeft <= 0:
			return &Failure{"call_limit", fmt.Sprintf("The script tried to make more than %d tool calls.", limits.Calls)}
		case ctx.Err() != nil:
			return s.child.explain(ctx, limits)
		default:
			*s.callsLeft--
			next = s.call(ctx, r.Call)
		}
	}
}

func (s *supervisor) call(ctx context.Context, c *toolCall) *order {
	if s.job.Door == nil {
		return &order{Refusal: "Tools cannot be called from here."}
	}
	inner := InnerCall{Status: "unknown"}
	reply, err := s.job.Door.CallTool(ctx, c.Tool, c.Arguments)
	if err == nil {
		err = json.Unmarshal(reply, &inner)
	}
	next := &order{Reply: reply}
	if err != nil {
		next = &order{Refusal: "The call could not be completed."}
		if refusal, ok := errors.AsType[*fault.Error](err); ok {
			next.Refusal, inner.Status, inner.Reason = refusal.Message, "not_run", refusal.Code
		}
	}
	inner.Tool = c.Tool
	s.outcome.Calls = append(s.outcome.Calls, inner)
	return next
}
