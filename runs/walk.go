package runs

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/store"
)

// frame is the top of a run, or one item of a for-each.
type frame struct {
	outer *frame

	// prefix starts the paths of the frame's steps, as in each/3/.
	prefix string
	item   *flow.Value
	index  int

	// outputs holds, by node, each *flow.Value that an expression has read.
	outputs sync.Map
}

// ending is how a step ended.
type ending struct {
	status                store.StepStatus
	next, reason, message string
	output                []byte
}

func (p *pass) scope(ctx context.Context, f *frame) *flow.Scope {
	return &flow.Scope{
		RunID: p.run.ID, User: p.run.Requester, Input: p.input, Item: f.item, Index: f.index,
		Step: func(id string) (*flow.Value, error) { return p.output(ctx, f, id) },
	}
}

// output reads a node's output only when it is wanted, so that passing over a finished step costs no query.
func (p *pass) output(ctx context.Context, f *frame, id string) (*flow.Value, error) {
	for ; f != nil; f = f.outer {
		if known, ok := f.outputs.Load(id); ok {
			return known.(*flow.Value), nil
		}
		if step := p.step(f.prefix + id); step != nil && step.EndedAt != nil {
			data, err := p.Store.StepOutput(ctx, step)
			if err != nil {
				return nil, err
			}
			value := &flow.Value{JSON: data}
			f.outputs.Store(id, value)
			return value, nil
		}
	}
	return nil, nil //nolint:nilnil // The node has not run.
}

// enter reads the steps that a frame has so far, and follows its nodes.
func (p *pass) enter(ctx context.Context, f *frame, nodes []flow.Node) (last string, err error) {
	steps, err := p.Store.StepsAt(ctx, p.run.ID, f.paths(nodes))
	if err != nil {
		return "", err
	}
	for _, step := range steps {
		p.keep(step)
	}
	return p.list(ctx, f, nodes)
}

// paths returns those that the frame's steps can have. Lanes share their frame, and items have their own.
func (f *frame) paths(nodes []flow.Node) (paths []string) {
	for i := range nodes {
		paths = append(paths, f.prefix+nodes[i].ID)
		for _, lane := range nodes[i].Parallel {
			paths = append(paths, f.paths(lane.Nodes)...)
		}
	}
	return paths
}

// list follows the edges of a list of nodes to its end, and returns the id of the last node that ran.
func (p *pass) list(ctx context.Context, f *frame, nodes []flow.Node) (last string, err error) {
	for at := 0; at < len(nodes); {
		node := &nodes[at]
		step, err := p.visit(ctx, f, node)
		if err != nil {
			return "", err
		}
		edge, err := edgeOf(node, step)
		if err != nil {
			return "", err
		}
		last, at = node.ID, flow.Follow(nodes, at, edge)
	}
	return last, nil
}

func stoppedAt(step *store.Step) string {
	return fmt.Sprintf("The run stopped at %s. %s", step.Path, step.Message)
}

// edgeOf returns the edge that an ended step takes, or the failure that it is without one.
func edgeOf(node *flow.Node, step *store.Step) (edge string, err error) {
	stop := &failure{step.Reason, stoppedAt(step)}
	switch status := store.CallStatus(step.Status); {
	case status == store.CallSucceeded && step.Next != "":
		return step.Next, nil
	case status == store.CallSucceeded:
		return node.Next, nil
	case status == store.CallUnknown:
		// No edge is safe: the tool may have run, or not.
		stop.reason = ReasonUnknown
	case status == store.CallCancelled, step.Reason == ReasonExpression:
	case status == store.CallExpired:
		edge = node.OnExpired
	case step.Reason == gate.ReasonRejected:
		edge = node.OnDenied
	default:
		edge = node.OnFailed
	}
	if edge == "" {
		return "", stop
	}
	return edge, nil
}

// visit returns a node's step once it has ended, and does the step's work if it has not.
func (p *pass) visit(ctx context.Context, f *frame, node *flow.Node) (*store.Step, error) {
	step := p.step(f.prefix + node.ID)
	if step != nil && step.EndedAt != nil {
		return step, nil
	}
	fresh := step == nil
	if fresh {
		var err error
		if step, err = p.beginStep(ctx, f, node); err != nil || step.EndedAt != nil {
			return step, err
		}
	}
	end, err := p.do(ctx, f, node, step, fresh)
	if wrong, ok := errors.AsType[*flow.EvalError](err); ok {
		end, err = failed(ReasonExpression, "Nothing was sent, because %v.", wrong), nil
	}
	if err != nil {
		return nil, err
	}
	return p.endStep(ctx, f, step, end)
}

func failed(reason, format string, args ...any) ending {
	return ending{status: store.StepFailed, reason: reason, message: fmt.Sprintf(format, args...)}
}

func (p *pass) beginStep(ctx context.Context, f *frame, node *flow.Node) (*store.Step, error) {
	if err := p.mayBegin(); err != nil {
		return nil, err
	}
	step := &store.Step{RunID: p.run.ID, Path: f.prefix + node.ID, Node: node.ID}
	// An agent names its own calls in the same space of keys, so it must not be able to guess this one.
	step.CallKey = hex.EncodeToString(p.Store.Digest([]byte("step"), []byte(step.RunID), []byte(step.Path)))
	step, err := p.Store.BeginStep(ctx, step)
	if err != nil {
		return nil, p.overtaken(err)
	}
	p.keep(step)
	return step, nil
}

func (p *pass) endStep(ctx context.Context, f *frame, open *store.Step, end ending) (*store.Step, error) {
	if end.status != store.StepSucceeded && end.output == nil {
		end.output = verdict{Status: end.status, Reason: end.reason}.encode()
	}
	step := *open
	step.Status, step.Next, step.Reason, step.Message = end.status, end.next, end.reason, end.message
	ended, err := p.Store.EndStep(ctx, &step, end.output)
	if err != nil {
		return nil, p.overtaken(err)
	}
	f.outputs.Store(step.Node, &flow.Value{JSON: end.output})
	p.keep(ended)
	return ended, nil
}

// overtaken has the run read afresh when a write found that it was cancelled, or that another pass got there first.
func (p *pass) overtaken(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return p.waitUntil(time.Now())
	}
	return err
}

func (p *pass) do(ctx context.Context, f *frame, node *flow.Node, step *store.Step, fresh bool) (ending, error) {
	switch node.Kind() {
	case flow.KindBranch:
		return p.branch(ctx, f, node)
	case flow.KindParallel:
		return p.parallel(ctx, f, node)
	case flow.KindForEach:
		return p.forEach(ctx, f, node, step)
	case flow.KindWait:
		return p.wait(ctx, node, step)
	case flow.KindScript:
		return p.script(ctx, f, node)
	default:
		return p.call(ctx, f, node, step, fresh)
	}
}
