package runs

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

const (
	// passLasts is how long one pass begins new steps. The next looks again at the steps that were waiting.
	passLasts = 3 * time.Second

	// maxSteps bounds the steps of one run, however its loops are nested. Those of a pass that is cut off go uncounted.
	maxSteps = 100_000
)

var (
	// errWaiting means that a list of nodes can go no further in this pass.
	errWaiting = errors.New("waiting")

	errUnreadable = errors.New("a run's definition cannot be read; a newer Holdpoint may have written it")
)

// failure is what stops a run.
type failure struct{ reason, message string }

func (f *failure) Error() string { return f.message }

// pass is one walk of a run's graph, which steps over what has ended and does what can be done.
type pass struct {
	*Service
	run      *store.Run
	doc      *config.Workflow
	plan     *flow.Plan
	input    func() (*flow.Value, error)
	deadline time.Time

	mu sync.Mutex
	// steps holds those of the frames that the pass has entered, and begun counts the ones that it added.
	steps map[string]*store.Step
	begun int
	// wake is when the earliest wait ends.
	wake *time.Time
}

// Advance takes a run as far as it goes for now. It believes only the rows, so it may be called at any time.
func (s *Service) Advance(ctx context.Context, runID string) (*holdpointv1.RunProgress, error) {
	run, err := s.row(ctx, runID)
	if err != nil {
		return nil, err
	}
	if run.Status == store.RunRunning {
		p := &pass{Service: s, run: run}
		output, err := p.walk(ctx)
		switch stop, failed := errors.AsType[*failure](err); {
		case errors.Is(err, errWaiting):
			return p.rest(ctx)
		case failed:
			run.Status, run.Reason, run.Message = store.RunFailed, stop.reason, stop.message
		case err != nil:
			return nil, err
		default:
			run.Status = store.RunSucceeded
		}
		if ended, err := s.end(ctx, run, output); err != nil {
			return nil, err
		} else if !ended {
			return s.Advance(ctx, runID)
		}
	}
	if err := s.Gate.CancelRun(ctx, run.Workspace, run.ID); err != nil {
		return nil, err
	}
	return &holdpointv1.RunProgress{Status: string(run.Status)}, s.Store.CloseRun(ctx, run.ID)
}

func (s *Service) row(ctx context.Context, runID string) (*store.Run, error) {
	run, err := s.Store.Run(ctx, runID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, ErrNotFound
	}
	return run, err
}

func (s *Service) definition(ctx context.Context, runID string) (*config.Workflow, error) {
	data, err := s.Store.RunDefinition(ctx, runID)
	if err != nil {
		return nil, err
	}
	return decodeWorkflow(data)
}

func decodeWorkflow(data []byte) (*config.Workflow, error) {
	doc := new(config.Workflow)
	if json.Unmarshal(data, doc, json.RejectUnknownMembers(true)) != nil {
		return nil, errUnreadable
	}
	return doc, nil
}

func (p *pass) load(ctx context.Context) (err error) {
	if p.doc, err = p.definition(ctx, p.run.ID); err != nil {
		return err
	}
	if p.plan, _ = flow.Compile(&p.doc.Definition); p.plan == nil {
		return errUnreadable
	}
	p.input = sync.OnceValues(func() (*flow.Value, error) {
		data, err := p.Store.RunInput(ctx, p.run.ID)
		return &flow.Value{JSON: data}, err
	})
	p.steps = map[string]*store.Step{}
	return nil
}

// walk returns the run's output, a *failure, or errWaiting.
func (p *pass) walk(ctx context.Context) ([]byte, error) {
	if err := p.load(ctx); err != nil {
		return nil, err
	}
	top := new(frame)
	if _, err := p.enter(ctx, top, p.doc.Nodes); err != nil || p.plan.Result == nil {
		return nil, err
	}
	output, err := p.plan.Result.Fill(p.scope(ctx, top))
	if wrong, ok := errors.AsType[*flow.EvalError](err); ok {
		return nil, &failure{ReasonExpression, fmt.Sprintf("Every step ran, but in output %v.", wrong)}
	}
	return output, err
}

// rest leaves the run to its doorbell and its timer.
func (p *pass) rest(ctx context.Context) (*holdpointv1.RunProgress, error) {
	progress := &holdpointv1.RunProgress{Status: string(store.RunRunning)}
	if p.wake != nil {
		progress.GoOnAfter = durationpb.New(max(time.Until(*p.wake), 0))
	}
	return progress, p.Store.RestRun(ctx, p.run.ID, p.run.Steps+p.begun, p.wake)
}

// waitUntil returns errWaiting, and has the run go on at a time.
func (p *pass) waitUntil(at time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wake == nil || at.Before(*p.wake) {
		p.wake = &at
	}
	return errWaiting
}

// step returns the step at a path, or nil if the run has not got there.
func (p *pass) step(path string) *store.Step {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.steps[path]
}

func (p *pass) keep(step *store.Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.steps[step.Path] = step
}

// mayBegin counts another step, or says why the pass may not begin it. Its time runs from the first that it begins.
func (p *pass) mayBegin() error {
	p.mu.Lock()
	if p.deadline.IsZero() {
		p.deadline = time.Now().Add(passLasts)
	}
	deadline, late := p.deadline, time.Now().After(p.deadline)
	if !late {
		p.begun++
	}
	count := p.run.Steps + p.begun
	p.mu.Unlock()
	switch {
	case count > maxSteps:
		return &failure{ReasonTooLarge, fmt.Sprintf("A run may take at most %d steps.", maxSteps)}
	case late:
		return p.waitUntil(deadline)
	}
	return nil
}
