package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

const (
	// thinkingTime lets a workflow come to rest before a timed approval, as a person would.
	thinkingTime = 150 * time.Millisecond

	waitingAgents = 2000
	waitingCalls  = 500
)

// gateway is Holdpoint or the baseline, which answer the same three routes.
type gateway struct {
	agent, approver driver.Client
}

var serial atomic.Int64

// hold opens a gate. No two have the same arguments, or one would repeat the other.
func (g gateway) hold(ctx context.Context) (driver.Call, error) {
	return g.agent.Hold(ctx, "up__held", fmt.Sprintf(`{"serial":%d,%s`, serial.Add(1), arguments(smallArguments)[1:]))
}

// timing is the two halves of the wait that follows an approval.
type timing struct {
	toUpstream, toAgent time.Duration
}

// lifecycle holds a call, has its agent wait, approves it, and reads the result.
func (g gateway) lifecycle(ctx context.Context, think time.Duration) (timing, error) {
	call, err := g.hold(ctx)
	if err != nil {
		return timing{}, err
	}
	group, ctx := errgroup.WithContext(ctx)
	var approvedAt time.Time
	group.Go(func() error {
		time.Sleep(think)
		approvedAt = time.Now()
		return g.approver.Approve(ctx, call.ApprovalID)
	})
	ended, err := g.agent.Outcome(ctx, call.ID)
	endedAt := time.Now()
	if err := errors.Join(group.Wait(), err); err != nil {
		return timing{}, err
	}
	var result struct {
		StructuredContent struct {
			ReceivedAt int64 `json:"received_at"`
		} `json:"structuredContent"`
	}
	if ended.Status != "succeeded" || json.Unmarshal(ended.Result, &result) != nil || result.StructuredContent.ReceivedAt == 0 {
		return timing{}, fmt.Errorf("an approved call ended %s (%s): %s", ended.Status, ended.Reason, ended.Result)
	}
	receivedAt := time.UnixMicro(result.StructuredContent.ReceivedAt)
	return timing{toUpstream: receivedAt.Sub(approvedAt), toAgent: endedAt.Sub(receivedAt)}, nil
}

func (g gateway) atOnce(ctx context.Context) error {
	_, err := g.lifecycle(ctx, 0)
	return err
}

// halves returns gauges for the medians of both halves, in milliseconds. The
// first runs the lifecycles, and the second reports on the same ones.
func (r *rig) halves(g gateway) (toUpstream, toAgent gauge) {
	var first, second []float64
	toUpstream = func(ctx context.Context) (float64, error) {
		first, second = nil, nil
		_, _, err := drive(ctx, 1, r.Duration, func(ctx context.Context) error {
			took, err := g.lifecycle(ctx, thinkingTime)
			first, second = append(first, 1000*took.toUpstream.Seconds()), append(second, 1000*took.toAgent.Seconds())
			return err
		})
		return median(first), err
	}
	return toUpstream, func(context.Context) (float64, error) { return median(second), nil }
}

// holds measures the life of a held call against the baseline.
func (r *rig) holds(ctx context.Context) error {
	defer r.stopDownTo(len(r.stops))
	client, err := r.startHelper(ctx, "baseline", filepath.Join(r.dir, "baseline"), r.direct.URL)
	if err != nil {
		return err
	}
	ours, theirs := gateway{r.agent, r.approver}, gateway{client, client}

	// The single client goes first, before either side has a backlog of its own upkeep.
	ourFirst, ourSecond := r.halves(ours)
	theirFirst, theirSecond := r.halves(theirs)
	waits, err := r.sample(ctx, ourFirst, ourSecond, theirFirst, theirSecond)
	if err != nil {
		return err
	}
	rates, err := r.sample(ctx, settled(r.rate(ours.atOnce)), settled(r.rate(theirs.atOnce)))
	if err != nil {
		return err
	}
	printRow(fmt.Sprintf("Hold, approve, run, read, %d clients", r.Clients), "/s", rates[0], "baseline", rates[1])
	printRow("Approval to upstream request, p50", " ms", waits[0], "baseline", waits[2])
	printRow("Upstream result to waiting agent, p50", " ms", waits[1], "baseline", waits[3])
	return nil
}

// settled pauses after a measurement, so that the work that Temporal does
// after the last reply is not charged to the next one.
func settled(measure gauge) gauge {
	return func(ctx context.Context) (float64, error) {
		defer time.Sleep(2 * time.Second)
		return measure(ctx)
	}
}

// waiting measures allowed calls while many agents wait on held ones.
func (r *rig) waiting(ctx context.Context) error {
	allowed, err := r.mcpCall(ctx, "echo", smallArguments)
	if err != nil {
		return err
	}
	held := make([]driver.Call, waitingCalls)
	for i := range held {
		if held[i], err = (gateway{agent: r.agent}).hold(ctx); err != nil {
			return err
		}
	}
	crowded := func(ctx context.Context) (float64, error) {
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		agents, ctx := errgroup.WithContext(ctx)
		for i := range waitingAgents {
			agents.Go(func() error {
				call, err := r.agent.Outcome(ctx, held[i%len(held)].ID)
				return cmp.Or(err, fmt.Errorf("a waiting call ended %s", call.Status))
			})
		}
		time.Sleep(2 * time.Second) // for all of them to arrive
		rate, err := r.rate(allowed)(ctx)
		leave()
		if err := agents.Wait(); !errors.Is(err, context.Canceled) {
			return 0, err
		}
		return rate, err
	}
	got, err := r.sample(ctx, settled(crowded), r.rate(allowed))
	if err != nil {
		return err
	}
	printRow(fmt.Sprintf("Allowed call over MCP, %d agents waiting", waitingAgents), "/s", got[0], "none", got[1])
	return nil
}
