// Package worker runs Holdpoint's workflows and activities, and relays the outbox to Temporal.
// It waits out a Temporal that is down: the doors never depend on it.
package worker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/holdpoint/holdpoint/activities"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/workflows"
)

const (
	connectAgainAfter = time.Second
	requestTimeout    = 10 * time.Second

	// activitySlots is several times what one source may have in flight, so one that hangs leaves room for the rest.
	activitySlots = 20000

	// stopTimeout is how long activities may finish when the worker stops. A claimed call goes on regardless.
	stopTimeout = 5 * time.Second
)

// cachedWorkflows bounds the memory of waiting workflows, and of those that went on to finish on another replica.
// Their histories are short, so one that has left the cache is quickly replayed.
const cachedWorkflows = 512

func init() { sdk.SetStickyWorkflowCacheSize(cachedWorkflows) }

// Options is what a Worker is made of.
type Options struct {
	Client    client.Client
	Namespace string
	TaskQueue string
	Store     *store.Store
	Gate      *gate.Service

	// Retention has the worker create the schedule that trims old records.
	Retention bool

	// Trims delete further kinds of old record, on that schedule.
	Trims []func(context.Context) error

	// Register adds further workflows and activities.
	Register []func(sdk.Registry)
}

// Worker is one replica's worker and relay.
type Worker struct {
	Options

	// searchable says that the namespace has Holdpoint's search attributes.
	searchable atomic.Bool
	started    chan struct{}
	// startErr is how the last attempt to start went.
	startErr atomic.Pointer[error]
}

// New returns a worker that does nothing until Run.
func New(o Options) *Worker { return &Worker{Options: o, started: make(chan struct{})} }

// Started is closed once the worker has reached Temporal.
func (w *Worker) Started() <-chan struct{} { return w.started }

// Pollers returns how many workers Temporal has lately seen on the task queue, or why this one cannot start.
func (w *Worker) Pollers(ctx context.Context) (int, error) {
	if err := w.startErr.Load(); err != nil && *err != nil {
		return 0, *err
	}
	queue, err := w.Client.DescribeTaskQueue(ctx, w.TaskQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	return len(queue.GetPollers()), err
}

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	var running sdk.Worker
	loop.Until(ctx, connectAgainAfter, "Temporal cannot be reached; held calls wait in PostgreSQL", func() (done bool, err error) {
		running, err = w.start(ctx)
		w.startErr.Store(&err)
		return err == nil, err
	})
	if running == nil {
		return
	}
	defer running.Stop()
	close(w.started)

	var loops sync.WaitGroup
	loops.Go(func() { w.relay(ctx) })
	loops.Go(func() { w.revive(ctx) })
	if w.Retention {
		loops.Go(func() { w.scheduleRetention(ctx) })
	}
	loops.Wait()
}

func (w *Worker) start(ctx context.Context) (sdk.Worker, error) {
	if err := w.prepareNamespace(ctx); err != nil {
		return nil, err
	}
	running := sdk.New(w.Client, w.TaskQueue, sdk.Options{WorkerStopTimeout: stopTimeout, MaxConcurrentActivityExecutionSize: activitySlots})
	running.RegisterWorkflowWithOptions(workflows.Gate, workflow.RegisterOptions{Name: workflows.GateType})
	running.RegisterWorkflow(workflows.Retention)
	running.RegisterActivity(&activities.Gates{Service: w.Gate})
	running.RegisterActivity(&activities.Retention{Trims: append(w.Trims, w.Gate.Trim)})
	for _, register := range w.Register {
		register(running)
	}
	if err := running.Start(); err != nil {
		return nil, err
	}
	return running, nil
}
