package runs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// maxOpen bounds the runs that one key has going.
const maxOpen = 1000

var (
	errFrozen  = fault.New(fault.Forbidden, string(policy.ReasonFrozen), "The workspace or the agent is frozen, so no run starts.")
	errTooMany = fault.New(fault.TooMany, "too_many_runs", "This caller already has %d runs going. Wait for them, or cancel some.", maxOpen)
	errEdited  = fault.New(fault.Conflict, "stale_revision", "The workflow was changed after you read it. Read it again before you start it.")

	// ErrUnscheduled means that a schedule belongs to a version of a workflow that is gone.
	ErrUnscheduled = errors.New("the workflow no longer has this schedule")
)

func noWorkflow(name string) error {
	return fault.New(fault.NotFound, "workflow_not_found", "There is no workflow %.100q.", name)
}

// Request is a person's request to start a run.
type Request struct {
	Workflow string
	Input    jsontext.Value

	// Version, unless it is zero, is the only version that may be started.
	Version        int32
	IdempotencyKey string

	// Wait is how long an agent's start may wait while it is held, or while its twin is being started.
	Wait time.Duration
}

// Start starts a run as the person, and returns its id.
func (s *Service) Start(ctx context.Context, by *identity.Person, req Request) (string, error) {
	item, err := s.Manage.Get(ctx, by, config.KindWorkflow.Ref(req.Workflow))
	if kind := fault.KindOf(err); kind == fault.NotFound || kind == fault.Forbidden {
		return "", noWorkflow(req.Workflow)
	} else if err != nil {
		return "", err
	}
	if req.Version != 0 && req.Version != item.Revision {
		return "", errEdited
	}
	return s.startAs(ctx, by, config.As[*config.Workflow](item), req.Input, store.ByPerson, req.IdempotencyKey)
}

// ScheduleName names one version of a workflow's schedule.
func ScheduleName(workflow *snapshot.Workflow) string {
	return fmt.Sprintf("%s/%s/%d", workflow.Doc.Name, workflow.ID, workflow.Revision)
}

// StartScheduled starts one run, as the workflow's owner, for each distinct tick of a schedule.
// A start that is refused is journalled, and is no error.
func (s *Service) StartScheduled(ctx context.Context, workspace, name, schedule, tick string) (string, error) {
	if err := s.Policy.Refresh(ctx); err != nil {
		return "", err
	}
	w := s.Policy.Workspace(workspace)
	if w == nil || w.Workflow(name) == nil || ScheduleName(w.Workflow(name)) != schedule {
		return "", ErrUnscheduled
	}
	workflow := w.Workflow(name)
	runID, err := "", error(fault.New(fault.Forbidden, gate.ReasonUserRemoved, "The workflow has no owner to run as."))
	if owner := w.Users[workflow.Doc.Owner]; owner != nil {
		runID, err = s.startAs(ctx, owner.Person(policy.ChannelAPI, identity.Manage), workflow, workflow.Doc.Schedule.Input, store.BySchedule, tick)
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind != fault.Unavailable {
		skipped := &store.Run{Workspace: workspace, Workflow: name, Requester: workflow.Doc.Owner, Reason: refusal.Code, Message: refusal.Message}
		return "", s.Store.Journal(ctx, event(skipped, string(store.CallNotRun)))
	}
	return runID, err
}

func (s *Service) startAs(ctx context.Context, by *identity.Person, workflow *snapshot.Workflow, input jsontext.Value, starter store.Starter, key string) (string, error) {
	caller, err := s.Accounts.InternalCaller(ctx, by, workflow.Doc.Server, "")
	if err != nil {
		return "", err
	}
	return s.begin(ctx, caller, workflow, input, starter, key)
}

func (s *Service) begin(ctx context.Context, caller *snapshot.Caller, workflow *snapshot.Workflow, input jsontext.Value, starter store.Starter, key string) (string, error) {
	plan, problems := flow.Compile(&workflow.Doc.Definition)
	if plan == nil {
		return "", fault.New(fault.Invalid, "invalid_configuration", "The workflow must be mended first: %s", problems[0].Message)
	}
	input, err := plan.Accept(input)
	if err != nil {
		return "", err
	}
	run := &store.Run{
		ID: id.New("run"), Workspace: caller.Workspace.Name, WorkflowID: workflow.ID, Workflow: workflow.Doc.Name, Version: workflow.Revision,
		KeyID: caller.Key.ID, UserID: caller.User.ID, Requester: caller.User.Policy.Email, Agent: caller.Agent.Policy.Name, StartedBy: starter,
	}
	if key != "" {
		run.StartKey = s.Store.Digest([]byte("run"), []byte(run.UserID), []byte(starter), []byte(key))
		if earlier, err := s.earlier(ctx, run, input); !errors.Is(err, store.ErrNotFound) {
			return earlier, err
		}
	}
	if caller.Workspace.Policy.Frozen || caller.Agent.Policy.Frozen {
		return "", errFrozen
	}
	err = s.Store.Tx(ctx, func(q *store.Queries) error {
		if open, err := q.OpenRuns(ctx, run.KeyID); err != nil {
			return err
		} else if open >= maxOpen {
			return errTooMany
		}
		if _, err := q.InsertRun(ctx, run, config.JSON(workflow.Doc), input); err != nil {
			return err
		}
		return q.Journal(ctx, event(run, "started"))
	})
	if store.IsDuplicate(err) {
		return s.earlier(ctx, run, input)
	} else if err != nil {
		return "", err
	}
	return run.ID, nil
}

// earlier returns the id of the run that a start repeats.
func (s *Service) earlier(ctx context.Context, run *store.Run, input jsontext.Value) (string, error) {
	first, err := s.Store.RunByStartKey(ctx, run.StartKey)
	if err != nil {
		return "", err
	}
	stored, err := s.Store.RunInput(ctx, first.ID)
	if err != nil {
		return "", err
	}
	// Both have passed the schema, so both have a canonical form.
	was, _ := policy.Canonical(stored)
	now, _ := policy.Canonical(input)
	if first.WorkflowID != run.WorkflowID || !bytes.Equal(was, now) {
		return "", gate.ErrKeyReused
	}
	return first.ID, nil
}
