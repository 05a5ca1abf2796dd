package runs

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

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
	return done, together(ctx, len(node.Parallel), func(ctx context.Context, lane int) error {
		_, err := p.list(ctx, f, node.Parallel[lane].Nodes)
		return err
	})
}

// together does count things at once. One that waits holds up no other, and the first failure stops them all.
func together(ctx context.Context, count int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var waiting atomic.Bool
	for i := range count {
		group.Go(func() error {
			err := do(ctx, i)
			if errors.Is(err, errWaiting) {
				waiting.Store(true)
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil || !waiting.Load() {
		return err
	}
	return errWaiting
}
