package runs

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/script"
	"github.com/holdpoint/holdpoint/internal/store"
)

var done = ending{status: store.StepSucceeded, output: []byte("null")}

func gave(output []byte) ending { return ending{status: store.StepSucceeded, output: output} }

func (p *pass) branch(ctx context.Context, f *frame, node *flow.Node) (ending, error) {
	end := done
	for i, when := range p.plan.Cases[node.ID] {
		if holds, err := when.Holds(p.scope(ctx, f)); holds || err != nil {
			end.next = node.Branch[i].Next
			return end, err
		}
	}
	return end, nil
}

func (p *pass) wait(ctx context.Context, node *flow.Node, step *store.Step) (ending, error) {
	until := step.StartedAt.Add(node.Wait.Std())
	if !time.Now().Before(until) {
		return done, nil
	}
	if step.Status != store.StepWaiting {
		if err := p.Store.ParkStep(ctx, step); err != nil {
			return ending{}, err
		}
	}
	return ending{}, p.waitUntil(until)
}

// script gives the script no door. It can only compute, so running it again after a crash repeats nothing.
func (p *pass) script(ctx context.Context, f *frame, node *flow.Node) (ending, error) {
	arguments, err := p.plan.Data[node.ID].Fill(p.scope(ctx, f))
	if err != nil {
		return ending{}, err
	}
	outcome, err := script.Run(ctx, script.Job{Source: node.Script, Arguments: arguments})
	switch {
	case fault.KindOf(err) == fault.TooMany:
		return ending{}, p.waitUntil(time.Now().Add(time.Second))
	case err != nil || ctx.Err() != nil:
		return ending{}, errors.Join(err, ctx.Err())
	case outcome.Error != nil:
		// What the script threw may hold values, so it is part of the output and not of the message.
		end := failed(ReasonScript, "The script failed (%s).", outcome.Error.Code)
		end.output = verdict{Status: end.status, Reason: end.reason, Error: encode(outcome.Error.Message)}.encode()
		return end, nil
	case len(outcome.Result) == 0:
		return done, nil
	}
	return gave(outcome.Result), nil
}

func (p *pass) parallel(ctx context.Context, f *frame, node *flow.Node) (ending, error) {
	count := len(node.Parallel)
	return done, together(ctx, count, count, func(ctx context.Context, lane int) error {
		_, err := p.list(ctx, f, node.Parallel[lane].Nodes)
		return err
	})
}

// together does count things in order, at most width at a time. One that waits keeps its place, so that
// no more than width are ever begun and unfinished. The first failure stops the others.
func together(ctx context.Context, count, width int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	var waiting atomic.Bool
	for range min(count, width) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				if err := do(ctx, i); errors.Is(err, errWaiting) {
					waiting.Store(true)
					break
				} else if err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || !waiting.Load() {
		return err
	}
	return errWaiting
}

func (p *pass) forEach(ctx context.Context, f *frame, node *flow.Node, step *store.Step) (ending, error) {
	list, err := p.items(ctx, f, node, step)
	if err != nil {
		return ending{}, err
	}
	var items []jsontext.Value
	if list.Kind() != '[' || json.Unmarshal(list, &items) != nil {
		return failed(ReasonExpression, "Its items are not a list."), nil
	}
	if len(items) > flow.MaxItems {
		return failed(ReasonTooLarge, "It has more than %d items, so none was begun.", flow.MaxItems), nil
	}
	lasts := make([]*store.Step, len(items))
	err = together(ctx, len(items), max(node.ForEach.Concurrency, 1), func(ctx context.Context, i int) error {
		inner := &frame{outer: f, prefix: step.Path + "/" + strconv.Itoa(i) + "/", item: &flow.Value{JSON: items[i]}, index: i}
		last, err := p.list(ctx, inner, node.ForEach.Nodes)
		lasts[i] = p.step(inner.prefix + last)
		return err
	})
	if err != nil {
		return ending{}, err
	}
	return p.gather(ctx, lasts)
}

// items are stored before the first is begun, because CEL may walk a map in another order the next time.
func (p *pass) items(ctx context.Context, f *frame, node *flow.Node, step *store.Step) (jsontext.Value, error) {
	if stored, err := p.Store.StepItems(ctx, step); stored != nil || err != nil {
		return stored, err
	}
	list, err := p.plan.Data[node.ID].Fill(p.scope(ctx, f))
	if err != nil {
		return nil, err
	}
	return p.Store.KeepStepItems(ctx, step, list)
}

// gather makes a for-each's output: the list of what the last node gave for each item.
func (p *pass) gather(ctx context.Context, lasts []*store.Step) (ending, error) {
	outputs, size := make([]jsontext.Value, len(lasts)), 0
	for i, last := range lasts {
		var err error
		if outputs[i], err = p.Store.StepOutput(ctx, last); err != nil {
			return ending{}, err
		}
		if size += len(outputs[i]); size > flow.MaxValue {
			return failed(ReasonTooLarge, "Every item ran, but their outputs come to more than %d MiB.", flow.MaxValue>>20), nil
		}
	}
	return gave(encode(outputs)), nil
}
