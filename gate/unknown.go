package gate

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

var (
	errAdminOnly  = fault.New(fault.Forbidden, "admin_required", "Only an owner or admin deals with calls whose outcome is unknown.")
	errNotUnknown = fault.New(fault.Conflict, "not_unknown", "The outcome of this call is known.")

	restored = outcome{store.CallUnknown, ReasonRestored,
		"Holdpoint's database was restored from before this call ended. It may have run, and will not be sent. Check before you ask again.", nil}

	// findings are the messages of the statuses that an admin can record.
	findings = map[store.CallStatus]string{
		store.CallSucceeded: "An admin checked, and recorded that this call ran. Its result was lost.",
		store.CallFailed:    "An admin checked, and recorded that this call ran and failed. Its result was lost.",
		store.CallNotRun:    "An admin checked, and recorded that this call did not run.",
	}
)

// Unknown is a call that may or may not have run, as an admin sees it.
type Unknown struct {
	*Call
	Requester string         `json:"requester"`
	Agent     string         `json:"agent"`
	Since     time.Time      `json:"since"`
	Preview   jsontext.Value `json:"preview" doc:"The arguments before any rule, redacted."`
}

// Finding is what an admin learned at the tool about an unknown call.
type Finding struct {
	Status store.CallStatus `json:"status" enum:"succeeded,failed,not_run"`
	Note   string           `json:"note,omitempty" doc:"Goes to the agent and into the journal."`
}

// Unknowns returns a page of the workspace's unknown calls, newest first.
func (s *Service) Unknowns(ctx context.Context, person *identity.Person, before string, limit int) ([]*Unknown, error) {
	if !person.Role.IsAdmin() {
		return nil, errAdminOnly
	}
	rows, err := s.store.Calls(ctx, person.Workspace, store.CallFilter{Status: store.CallUnknown}, before, limit)
	unknowns := make([]*Unknown, len(rows))
	for i, row := range rows {
		request, err := readRequest(ctx, &s.store.Queries, row.ID)
		if err != nil {
			return nil, err
		}
		shown, err := policy.Preview(orEmpty(request.Arguments))
		if err != nil {
			return nil, err
		}
		unknowns[i] = &Unknown{Call: s.present(row), Requester: row.Requester, Agent: row.Agent, Since: *row.EndedAt, Preview: shown.JSON}
	}
	return unknowns, err
}

// RecordFinding replaces a call's unknown status with what an admin found. It sends nothing.
func (s *Service) RecordFinding(ctx context.Context, person *identity.Person, callID string, finding *Finding) error {
	message, known := findings[finding.Status]
	switch {
	case !person.Role.IsAdmin():
		return errAdminOnly
	case !known:
		return fault.New(fault.Invalid, "invalid_finding", "The status must be succeeded, failed or not_run.")
	}
	if err := checkText("note", finding.Note, maxText); err != nil {
		return err
	}
	return s.transact(ctx, func(ctx context.Context, c *change) error {
		row, err := c.LockCall(ctx, callID)
		if err != nil || row.Workspace != person.Workspace {
			return cmp.Or(orNotFound(err, nil), error(fault.New(fault.NotFound, ErrCallNotFound.Code, "There is no such call.")))
		}
		if row.Status != store.CallUnknown {
			return errNotUnknown
		}
		if finding.Status != store.CallNotRun {
			if err := c.SetCallResult(ctx, row.ID, mcpwire.TextResult(message, finding.Status == store.CallFailed)); err != nil {
				return err
			}
		}
		row.Note = finding.Note
		event := eventOf(row, journal.KindOutcome, string(finding.Status), ReasonRecorded)
		event.Message = message
		event.Resolution = &holdpointv1.Resolution{DecidedBy: person.Email, Channel: string(person.Channel), Note: finding.Note}
		return c.endCall(ctx, row, outcome{finding.Status, ReasonRecorded, message, nil}, event)
	})
}

// keepUnknown stores an allowed call that may have changed something, so that an admin gets to see it.
// It reports whether it did.
func (s *Service) keepUnknown(a *admission, end outcome, event *holdpointv1.Event) bool {
	if end.status != store.CallUnknown || a.tool.Behaviour() == policy.BehaviourRead || s.journal.FailingFor() > 0 {
		return false
	}
	a.row.Status, a.row.Reason, a.row.Message = end.status, end.reason, end.message
	return s.transact(s.background, func(ctx context.Context, c *change) error {
		if err := a.save(ctx, c, 0); err != nil {
			return err
		}
		return c.Journal(ctx, event)
	}) == nil
}

// AbandonOpen makes every call that has not ended unknown, and closes its gate. After commits were lost,
// any of them may have been approved and sent since.
func (s *Service) AbandonOpen(ctx context.Context) error {
	for {
		ids, err := s.store.OpenCalls(ctx, sweepBatch)
		if len(ids) == 0 {
			return err
		}
		if err := s.transact(ctx, func(ctx context.Context, c *change) error {
			for _, id := range ids {
				row, err := c.LockCall(ctx, id)
				if err == nil {
					err = c.endCall(ctx, row, restored, nil)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
}
