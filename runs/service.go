// Package runs starts workflow runs and takes them from node to node.
//
// PostgreSQL is the authority. A run keeps the definition that it started with, each step is stored once, and
// each step's call goes through the gate under a key of its own, so Advance may be repeated or cut off at any
// point and no tool is called twice. A run's input and its steps' outputs are shown to its starter only.
package runs

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// The reasons for which a run or a step ends, beside those of its calls.
const (
	ReasonExpression = "expression_error"
	ReasonScript     = "script_failed"
	ReasonTooLarge   = "too_large"
	ReasonUnknown    = "step_unknown"
	ReasonRestored   = gate.ReasonRestored
)

// journalKind is the kind of the events that report a run's start and end.
const journalKind = "run"

// ErrNotFound is the answer for a run that does not exist, or is not the asker's to see.
var ErrNotFound = fault.New(fault.NotFound, "run_not_found", "There is no such run.")

// Options is what a Service is made of.
type Options struct {
	Store     *store.Store
	Policy    *snapshot.Cache
	Gate      *gate.Service
	Accounts  *account.Service
	Manage    *manage.Service
	PublicURL string

	// Stopping is closed when requests must stop waiting.
	Stopping <-chan struct{}
}

// Service runs the workflows of every workspace.
type Service struct {
	Options
}

// New returns a service. Runs move only when something calls Advance for those that are due.
func New(o Options) *Service {
	o.PublicURL = strings.TrimRight(o.PublicURL, "/")
	return &Service{Options: o}
}

// Path returns the path of a run's page.
func Path(runID string) string { return "/runs/" + runID }

func event(run *store.Run, outcome string) *holdpointv1.Event {
	return &holdpointv1.Event{
		Workspace: run.Workspace, Kind: journalKind, Outcome: outcome, Reason: run.Reason, Message: run.Message,
		User: run.Requester, Agent: run.Agent, KeyId: run.KeyID, Channel: string(policy.DoorWorkflow), Tool: journal.Name(run.Workflow), RunId: run.ID,
	}
}

// end gives a run the status, reason and message that it holds, unless it has ended, and reports whether it did.
func (s *Service) end(ctx context.Context, run *store.Run, output []byte, also ...*holdpointv1.Event) (ended bool, err error) {
	err = s.Store.Tx(ctx, func(q *store.Queries) (err error) {
		if ended, err = q.EndRun(ctx, run, output); !ended {
			return err
		}
		for _, e := range append(also, event(run, string(run.Status))) {
			err = errors.Join(err, q.Journal(ctx, e))
		}
		return err
	})
	return ended, err
}

// AbandonOpen fails every open run, because a restored database may have forgotten steps that were sent.
func (s *Service) AbandonOpen(ctx context.Context) error {
	return s.Store.Tx(ctx, func(q *store.Queries) error {
		abandoned, err := q.FailOpenRuns(ctx, ReasonRestored, "The database was restored while this run was open. Later steps may have run; check before you start it again.")
		for _, run := range abandoned {
			err = errors.Join(err, q.Journal(ctx, event(run, string(run.Status))))
		}
		return err
	})
}

// Trim deletes the runs and drafts that are past their workspace's retention of gates.
func (s *Service) Trim(ctx context.Context) (err error) {
	for _, w := range s.Policy.Workspaces() {
		err = errors.Join(err, s.Store.TrimRuns(ctx, w.Name, time.Now().Add(-w.Settings.Doc.KeepGatesFor())))
	}
	return err
}
