package gate

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const storeAgainAfter = time.Second

var withheld = jsontext.Value(`{"content":[{"type":"text","text":"The call ran, but its result was withheld because a rule could not be applied to it."}]}`)

// outcome is how a call ended.
type outcome struct {
	status          store.CallStatus
	reason, message string
	result          jsontext.Value
}

// corrects reports whether the tool's own answer replaces what was presumed of a call that has ended without it.
func (o outcome) corrects(row *store.Call) bool {
	return row.Reason == ReasonLeaseExpired || row.Reason == ReasonRecorded && o.status != store.CallUnknown
}

// conclude turns what the source returned into the call that the caller gets, and records it.
func (s *Service) conclude(a *admission, result source.Result, err error) *Call {
	if input, ok := errors.AsType[*source.InputNeeded](err); ok {
		return s.askRequester(a, input)
	}
	if errors.Is(err, source.ErrCredentialRefused) && a.credential != nil {
		if err := s.credentials.Refused(s.background, a.caller.User, a.tool.Source, a.credential); err != nil {
			slog.Warn("a refused credential could not be dropped", "call", a.row.ID, "error", err)
		}
	}
	end := a.outcomeOf(result, err)
	if a.isStored {
		if !s.storeOutcome(a, end) {
			// The caller is told of a result only once it is safe.
			return s.present(&a.row)
		}
	} else if end.status != store.CallSucceeded || end.reason != string(a.decision.Reason) {
		if event := a.outcomeEvent(end); !s.keepUnknown(a, end, event) {
			s.journal.AddEvent(event)
		}
	}
	call := s.present(&a.row)
	call.Status, call.Reason, call.Message, call.Result = end.status, end.reason, end.message, end.result
	return call
}

func (a *admission) outcomeOf(result source.Result, err error) outcome {
	end := outcome{status: statusOf(result, err)}
	switch {
	case err == nil:
		return a.shaped(end, result)
	case end.status == store.CallUnknown:
		end.reason, end.message = ReasonReplyLost, "The call was sent but no answer came ("+err.Error()+"). It may have run. Check before you ask again."
	case errors.Is(err, source.ErrCredentialRefused):
		end.reason, end.message = ReasonCredentialRefused, "Source "+a.row.Source+" refused the credential, so the tool did not run."
	case fault.KindOf(err) == fault.Invalid:
		end.reason, end.message = string(policy.ReasonInvalidArguments), "The tool did not run: "+err.Error()
	default:
		end.reason, end.message = ReasonSourceUnavailable, "Source "+a.row.Source+" could not take the call, so the tool did not run: "+err.Error()
	}
	return end
}

// shaped gives the outcome its result, as the rules reshape it.
func (a *admission) shaped(end outcome, result source.Result) outcome {
	end.reason, end.result = string(a.decision.Reason), a.withoutCredentials(result.JSON)
	if result.IsError {
		end.reason = ReasonToolError
	} else if result.LeftOut {
		end.reason = ReasonResultLeftOut
	}
	if shape := a.decision.Shape; shape != nil {
		var err error
		if end.result, err = shape.Apply(end.result); err != nil {
			end.reason, end.result = ReasonResultWithheld, withheld
		}
	}
	return end
}

// storeOutcome ends a claimed call, and reports whether it did. If not, it keeps trying in the background,
// and the result replaces unknown should the lease have run out by then.
func (s *Service) storeOutcome(a *admission, end outcome) bool {
	event := a.outcomeEvent(end)
	try := func() error {
		return s.transact(s.background, func(ctx context.Context, c *change) error {
			row, err := c.LockCall(ctx, a.row.ID)
			if err != nil || row.Status.Final() && !end.corrects(row) {
				return orNotFound(err, nil)
			}
			if end.result != nil {
				if err := c.SetCallResult(ctx, row.ID, end.result); err != nil {
					return err
				}
			}
			return c.endCall(ctx, row, end, event)
		})
	}
	err := try()
	if err == nil {
		return true
	}
	slog.Error("a call's outcome could not be stored; trying again", "call", a.row.ID, "error", err)
	s.sending.Go(func() {
		for loop.Sleep(s.background, storeAgainAfter) && try() != nil { //nolint:revive // The condition is the work.
		}
	})
	return false
}
