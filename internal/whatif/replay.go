package whatif

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

const (
	defaultCalls = 1000
	maxCalls     = 100_000
	maxListed    = 200

	// pageSize is small because a record may carry megabytes of arguments.
	pageSize = 100
)

// Replay names a candidate and the recorded calls to try it on.
type Replay struct {
	Candidate

	Since time.Time `json:"since,omitzero"`
	Agent string    `json:"agent,omitempty"`
	Limit int       `json:"limit,omitzero" doc:"How many of the latest calls: 1,000 by default, at most 100,000."`
}

// Report is what a candidate would change. Calls is the sum of Changed, Unchanged, Unjudged and Gone.
type Report struct {
	Calls     int `json:"calls"`
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
	Unjudged  int `json:"unjudged" doc:"Calls whose answer depends on arguments that were not kept."`
	Gone      int `json:"gone" doc:"Calls whose user, agent, server or tool exists neither now nor in the candidate."`

	Assumed int  `json:"assumed" doc:"Judged calls for which a rate or a webhook was taken to pass."`
	More    bool `json:"more" doc:"There are older calls than the limit allowed."`

	Changes []Change `json:"changes" doc:"The latest 200 changed calls."`
}

// Change is one recorded call that the candidate treats differently.
type Change struct {
	CallID string    `json:"call_id"`
	At     time.Time `json:"at"`
	User   string    `json:"user"`
	Agent  string    `json:"agent"`
	Server string    `json:"server"`
	Tool   string    `json:"tool"`

	What     string `json:"what" enum:"verdict,hold,arguments,result" doc:"The first thing that differs."`
	Recorded Answer `json:"recorded" doc:"What the call got at the time."`
	Before   Answer `json:"before" doc:"What it would get on the stored configuration."`
	After    Answer `json:"after" doc:"What it would get on the candidate."`
}

// replayer is one replay.
type replayer struct {
	Report

	store         *store.Store
	unpack        Unpack
	before, after *model
}

// Replay judges recorded calls on the stored configuration and on the candidate, and reports where the two differ.
// A member replays only their own calls, since a condition could otherwise probe other people's arguments.
func (s *Service) Replay(ctx context.Context, by *identity.Person, replay Replay) (*Report, error) {
	limit := cmp.Or(replay.Limit, defaultCalls)
	switch {
	case replay.File == nil && replay.Draft == nil:
		return nil, invalid("Give a file or a draft to replay.")
	case limit < 0 || limit > maxCalls:
		return nil, invalid("limit must be from 1 to %d.", maxCalls)
	}
	live, err := s.current(ctx, by)
	if err != nil {
		return nil, err
	}
	r := &replayer{store: s.store, unpack: s.unpack, Report: Report{Changes: []Change{}}}
	if r.before, err = s.modelOf(ctx, by, live, Candidate{}); err != nil {
		return nil, err
	}
	if r.after, err = s.modelOf(ctx, by, live, replay.Candidate); err != nil {
		return nil, err
	}
	s.journal.Flush()
	return &r.Report, r.run(ctx, by.Workspace, replay.filter(by), limit)
}

func (r *Replay) filter(by *identity.Person) store.JournalFilter {
	filter := store.JournalFilter{Kind: journal.KindDecision, Since: r.Since, Agent: r.Agent}
	if !by.Role.IsAdmin() {
		filter.User = by.Email
	}
	switch {
	case r.Draft == nil:
	case r.Draft.Kind == config.KindSource:
		filter.Source = r.Draft.Name
	default:
		filter.Server = r.Draft.Name
	}
	return filter
}

func (r *replayer) run(ctx context.Context, workspace string, filter store.JournalFilter, limit int) error {
	for before := ""; ; {
		records, err := r.store.Records(ctx, workspace, filter, before, pageSize)
		if err != nil || len(records) == 0 {
			return err
		}
		for _, record := range records {
			event := record.GetEvent()
			before = event.GetId()
			if event.GetReadmitted() || event.GetSource() == "" {
				continue // Each call counts once, and an Approval node is no call to a tool.
			}
			if r.More = r.Calls == limit; r.More {
				return nil
			}
			if err := r.judge(ctx, record); err != nil {
				return err
			}
		}
	}
}

// arguments returns a recorded call's arguments from the journal or from the stored call, or nil if neither has them.
func (r *replayer) arguments(ctx context.Context, record *holdpointv1.JournalRecord) (jsontext.Value, error) {
	if kept, err := r.store.KeptArguments(record); kept != nil || err != nil {
		return kept, err
	}
	request, err := r.store.CallRequest(ctx, record.GetEvent().GetCallId())
	if errors.Is(err, store.ErrNotFound) || (err == nil && request == nil) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	arguments, err := r.unpack(request)
	if len(arguments) == 0 {
		arguments = jsontext.Value("{}")
	}
	return arguments, err
}

func (r *replayer) judge(ctx context.Context, record *holdpointv1.JournalRecord) error {
	arguments, err := r.arguments(ctx, record)
	if err != nil {
		return err
	}
	event := record.GetEvent()
	at := id.Time(event.GetId())
	call := Call{Tool: event.GetSource() + snapshot.Separator + event.GetTool(), Arguments: arguments, Caller: Caller{
		User: event.GetUser(), Agent: event.GetAgent(), Server: event.GetServer(), Key: &Key{ID: event.GetKeyId()},
		Door: policy.Door(event.GetChannel()), ThreadID: event.GetThreadId(), WorkflowStep: event.GetRunId() != "", At: at.Format(time.RFC3339),
	}}
	before, errBefore := r.before.decide(call)
	after, errAfter := r.after.decide(call)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return err
	}
	recorded := Answer{Verdict: policy.Verdict(event.GetOutcome()), Reason: policy.Reason(event.GetReason()), Rule: event.GetRule()}
	what := difference(&before, &after)
	r.Calls++
	switch {
	case before.Reason == reasonToolNotFound && after.Reason == reasonToolNotFound:
		r.Gone++
		return nil
	case arguments == nil && (before.ReadArguments || after.ReadArguments || what == "arguments" || recorded.Reason == policy.ReasonInvalidArguments):
		r.Unjudged++
		return nil
	case what == "":
		r.Unchanged++
	default:
		if r.Changed++; len(r.Changes) < maxListed {
			r.Changes = append(r.Changes, Change{
				CallID: event.GetCallId(), At: at, User: call.User, Agent: call.Agent, Server: call.Server, Tool: call.Tool,
				What: what, Recorded: recorded, Before: answerOf(&before), After: answerOf(&after),
			})
		}
	}
	if len(before.Assumed)+len(after.Assumed) > 0 {
		r.Assumed++
	}
	return nil
}

// decide judges a recorded call. Arguments that were not kept are taken to fit the tool's schema.
func (m *model) decide(call Call) (policy.Decision, error) {
	in, err := m.input(call)
	switch {
	case fault.KindOf(err) != 0:
		return policy.Decision{Verdict: policy.Deny, Reason: reasonToolNotFound}, nil
	case err != nil:
		return policy.Decision{}, err
	case call.Arguments == nil:
		in.Tool.Schema = nil
	}
	return policy.Evaluate(in, policy.Facts{Offline: true}), nil
}

// difference names the first thing that a caller or an approver would find changed, or is empty.
func difference(before, after *policy.Decision) string {
	switch {
	case before.Verdict != after.Verdict:
		return "verdict"
	case before.Verdict == policy.Held && !reflect.DeepEqual(before.Pause.Hold, after.Pause.Hold):
		return "hold"
	case !bytes.Equal(before.Arguments, after.Arguments):
		return "arguments"
	case !reflect.DeepEqual(before.Shape, after.Shape):
		return "result"
	}
	return ""
}
