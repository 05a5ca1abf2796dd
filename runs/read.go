package runs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// lookEvery is how often a request that waits for a run reads it unprompted. An end is announced once the run's
// workflow has tidied up, which cannot happen while Temporal is away.
const lookEvery = 2 * time.Second

var (
	errEnded    = fault.New(fault.Conflict, "run_ended", "The run has already ended.")
	errNotYours = fault.New(fault.Forbidden, "not_yours", "Only whoever started a run, its workflow's owner or an admin may cancel it.")
)

// Viewer is a person or an agent's key. Exactly one field is set.
type Viewer struct {
	Person *identity.Person
	Caller *snapshot.Caller
}

func (v Viewer) workspace() string {
	if v.Person != nil {
		return v.Person.Workspace
	}
	return v.Caller.Workspace.Name
}

// started reports whether the run's values are the viewer's. What an agent started is that agent's alone.
func (v Viewer) started(run *store.Run) bool {
	if v.Person != nil {
		return run.StartedBy != store.ByAgent && run.UserID == v.Person.UserID
	}
	return run.KeyID == v.Caller.Key.ID
}

// oversees reports whether the viewer may follow and cancel the run.
func (s *Service) oversees(v Viewer, run *store.Run) bool {
	return v.started(run) || v.Person != nil &&
		(v.Person.Role.IsAdmin() || v.Person.UserID == run.UserID || slices.Contains(s.owned(v.Person), run.WorkflowID))
}

func (s *Service) owned(person *identity.Person) (ids []string) {
	if w := s.Policy.Workspace(person.Workspace); w != nil {
		for _, workflow := range w.Workflows() {
			if workflow.Doc.Owner == person.Email {
				ids = append(ids, workflow.ID)
			}
		}
	}
	return ids
}

func isNotFound(err error) bool { return errors.Is(err, store.ErrNotFound) }

// find returns a run to those who oversee it, and to people who may read one of its gates.
func (s *Service) find(ctx context.Context, v Viewer, runID string) (*store.Run, error) {
	row, err := s.row(ctx, runID)
	switch {
	case err != nil:
		return nil, err
	case row.Workspace != v.workspace():
	case s.oversees(v, row):
		return row, nil
	case v.Person != nil:
		if gates, _, err := s.Gate.Gates(ctx, v.Person, "", store.GateFilter{RunID: runID}, "", 1); len(gates) > 0 || err != nil {
			return row, err
		}
	}
	return nil, ErrNotFound
}

// Get returns a run. If it has not ended, Get waits up to wait for that, and then returns it as it stands.
func (s *Service) Get(ctx context.Context, v Viewer, runID string, wait time.Duration) (*Run, error) {
	row, err := s.find(ctx, v, runID)
	if err == nil && wait > 0 {
		row, err = s.await(ctx, row, min(wait, gate.MaxWait))
	}
	if err != nil {
		return nil, err
	}
	if v.Caller != nil && s.Policy.CallerByID(row.Workspace, row.KeyID) == nil {
		return nil, snapshot.ErrBadKey
	}
	run := &Run{Summary: s.summary(row), Outline: !s.oversees(v, row)}
	run.CanCancel = row.EndedAt == nil && !run.Outline && (v.Person == nil || v.Person.Can(identity.Manage))
	if run.Definition, err = s.definition(ctx, runID); err != nil {
		return nil, err
	}
	if run.Nodes, err = s.nodes(ctx, row, run.Definition); err != nil {
		return nil, err
	}
	if run.Gates, err = s.gates(ctx, v, row); err != nil || !v.started(row) {
		return run, err
	}
	return run, s.addValues(ctx, run)
}

func (s *Service) await(ctx context.Context, row *store.Run, wait time.Duration) (_ *store.Run, err error) {
	changed, stop := s.Gate.Watch(row.ID)
	defer stop()
	for over := time.After(wait); ; {
		if row, err = s.row(ctx, row.ID); err != nil || row.EndedAt != nil {
			return row, err
		}
		select {
		case <-changed:
		case <-time.After(lookEvery):
		case <-ctx.Done():
		case <-over:
			return row, nil
		case <-s.Stopping:
			return row, nil
		}
	}
}

// List returns a page of the runs that the viewer oversees, newest first. Of the filter it takes the workflow and the status.
func (s *Service) List(ctx context.Context, v Viewer, filter store.RunFilter, before string, limit int) ([]Summary, error) {
	if v.Person == nil {
		filter.KeyID = v.Caller.Key.ID
	} else if !v.Person.Role.IsAdmin() {
		filter.UserID, filter.Owned = v.Person.UserID, s.owned(v.Person)
	}
	rows, err := s.Store.Runs(ctx, v.workspace(), filter, before, limit)
	page := make([]Summary, len(rows))
	for i, row := range rows {
		page[i] = s.summary(row)
	}
	return page, err
}

// Cancel ends a run and withdraws its gates. A step that has been sent goes on to its end. Cancelling again changes nothing.
func (s *Service) Cancel(ctx context.Context, v Viewer, runID string) error {
	row, err := s.find(ctx, v, runID)
	if err != nil {
		return err
	}
	if !s.oversees(v, row) {
		return errNotYours
	}
	if row.Status != store.RunCancelled {
		var change []*holdpointv1.Event
		who := "The agent that started the run"
		if v.Person != nil {
			who, change = v.Person.Email, append(change, journal.Change(v.Person, "cancel", journalKind, runID))
		}
		row.Status, row.Reason, row.Message = store.RunCancelled, gate.ReasonCancelled, who+" cancelled it."
		if ended, err := s.end(ctx, row, nil, change...); err != nil {
			return err
		} else if !ended {
			return errEnded
		}
	}
	return s.Gate.CancelRun(ctx, row.Workspace, runID)
}
