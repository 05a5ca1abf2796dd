package gate

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Question is a gate with no tool behind it, such as a workflow's Approval node. It is stored as a call,
// which succeeds when it is approved; a form's values are then its structured result.
type Question struct {
	// Request gives the server, the run and the idempotency key. Tool is the title, and Arguments is what to show.
	Request

	// Hold says who decides and by when. With a Form, the requester alone answers.
	Hold policy.Hold
	Form jsontext.Value

	// By names the thing that asks, and Owner its owner.
	By    policy.Origin
	Owner string
}

func isQuestion(call *store.Call) bool { return call.Source == "" }

// Ask opens a question's gate, or returns the call that its idempotency key already names.
func (s *Service) Ask(ctx context.Context, caller *snapshot.Caller, q *Question) (*Call, error) {
	if err := q.check(); err != nil {
		return nil, err
	}
	pause := &policy.Pause{Cause: policy.CauseRule, Hold: q.Hold, Owner: q.Owner, Form: q.Form, Link: q.Hold.FillLink(q.Arguments)}
	reason, message := policy.Reason(ReasonApprovalNode), "A workflow waits for approval."
	if q.Form != nil {
		pause.Cause, reason, message = policy.CauseForm, ReasonInputRequired, "A workflow waits for a form."
		if pause.Hold.Expires == 0 {
			pause.Hold.Expires = policy.Duration(policy.FormExpires)
		}
	}
	pause.Hold = pause.Hold.Resolved()
	return s.underCurrentPolicy(ctx, caller, func(caller *snapshot.Caller) (*Call, error) {
		a := newAdmission(caller, id.New("call"), &q.Request)
		a.row.ServedName, a.row.Tool = journal.Name(q.Tool), journal.Name(q.Tool)
		a.decision = policy.Decision{Verdict: policy.Held, Reason: reason, Message: message, By: q.By, Arguments: orEmpty(q.Arguments), Pause: pause}
		return s.hold(ctx, a)
	})
}
