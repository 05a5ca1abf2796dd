package turns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/turns/model"
)

const (
	// modelTries is how often the model is asked for one reply.
	modelTries     = 4
	firstBackoff   = 500 * time.Millisecond
	longestBackoff = time.Minute
)

// Advance takes a turn one step: it asks the model if that is due, makes the step's calls, and says what comes next.
// Any number of attempts may run, one after another or at once. failures counts the model's since its last reply.
func (s *Service) Advance(ctx context.Context, turnID string, failures int32) (*holdpointv1.TurnState, error) {
	t := &Turn{Turn: store.Turn{ID: turnID}}
	if err := t.catchUp(ctx, &s.store.Queries); err != nil {
		return nil, err
	}
	// The turn may have been begun on a replica that knew of a newer key or agent.
	if err := s.policy.Refresh(ctx); err != nil {
		return nil, err
	}
	caller, wakes := s.policy.CallerByID(t.Workspace, t.KeyID), t.Wakes
	err := s.step(ctx, caller, t)
	if failure, ok := errors.AsType[*model.Error](err); ok && ctx.Err() == nil {
		if failure.Passing && failures+1 < modelTries {
			pause := min(max(failure.RetryAfter, firstBackoff<<failures), longestBackoff)
			return &holdpointv1.TurnState{Next: holdpointv1.TurnNext_TURN_NEXT_RETRY, RetryAfter: durationpb.New(pause)}, nil
		}
		err = s.fail(ctx, t, ReasonModelFailed, failure.Message)
	}
	if err != nil {
		return nil, err
	}
	if t.Ended() {
		return s.close(ctx, caller, t)
	}
	if len(t.unfinished()) > 0 {
		// A call that changed during the step keeps the turn awake. One that changes later rings.
		if rested, err := s.store.RestTurn(ctx, t.ID, wakes); rested || err != nil {
			return &holdpointv1.TurnState{Next: holdpointv1.TurnNext_TURN_NEXT_WAIT}, err
		}
	}
	return &holdpointv1.TurnState{Next: holdpointv1.TurnNext_TURN_NEXT_STEP}, nil
}

// close withdraws what a turn that has ended leaves behind, and lets it rest for good.
func (s *Service) close(ctx context.Context, caller *snapshot.Caller, t *Turn) (*holdpointv1.TurnState, error) {
	if err := s.withdraw(ctx, caller, t); err != nil {
		return nil, err
	}
	_, err := s.store.RestTurn(ctx, t.ID, t.Wakes)
	return &holdpointv1.TurnState{Next: holdpointv1.TurnNext_TURN_NEXT_END, Status: string(t.Status), Reason: t.Reason}, err
}

func (s *Service) step(ctx context.Context, caller *snapshot.Caller, t *Turn) error {
	if caller == nil {
		return s.fail(ctx, t, gate.ReasonKeyRevoked, "The key that began this turn no longer works.")
	}
	if !t.Ended() && !t.answered() && len(t.unfinished()) == 0 {
		if reason, message := whyNotAsk(caller, t); reason != "" {
			return s.fail(ctx, t, reason, message)
		}
		if err := s.ask(ctx, caller, t); err != nil {
			return err
		}
	}
	for _, call := range t.unfinished() {
		if t.Ended() {
			return nil
		}
		if err := s.settle(ctx, caller, t, call); err != nil {
			return err
		}
	}
	if t.answered() {
		return s.end(ctx, t, store.TurnCompleted, "", "")
	}
	return nil
}

// answered reports whether the model has replied without a call, or the call of a direct message has ended.
func (t *Turn) answered() bool {
	if t.Input.Direct {
		return len(t.unfinished()) == 0
	}
	return len(t.Steps) > 0 && len(t.Steps[len(t.Steps)-1].Calls) == 0
}

func whyNotAsk(caller *snapshot.Caller, t *Turn) (reason, message string) {
	agent := caller.Agent.Doc
	switch most := cmp.Or(agent.MaxSteps, config.DefaultSteps); {
	case agent.Frozen || caller.Workspace.Settings.Doc.Frozen:
		return string(policy.ReasonFrozen), "The agent or its workspace is frozen."
	case agent.Model.URL == "":
		return ReasonNoModel, "The agent no longer has a model."
	case caller.Server(t.Server) == nil:
		return ReasonNoServer, "The key no longer reaches the server " + t.Server + "."
	case len(t.Steps) >= most:
		return ReasonStepLimit, fmt.Sprintf("The model was still calling tools after %d steps, which is the agent's max_steps.", most)
	}
	return "", ""
}

// settle makes a call, or finds it made, and logs its outcome if it has one. A held call holds up no other.
func (s *Service) settle(ctx context.Context, caller *snapshot.Caller, t *Turn, call *Call) error {
	outcome, err := s.gate.Call(ctx, caller, &gate.Request{
		Server: t.Server, Tool: call.Tool, Arguments: jsontext.Value(strings.TrimSpace(call.Arguments)),
		ThreadID: t.ThreadID, Door: policy.Door(t.Door), IdempotencyKey: call.ID,
	})
	if f, ok := errors.AsType[*fault.Error](err); ok && (f.Kind == fault.NotFound || f.Kind == fault.Invalid) {
		outcome, err = &gate.Call{Status: store.CallDenied, Reason: f.Code, Message: f.Message, Server: t.Server, Tool: call.Tool}, nil
	}
	if err == nil && outcome.Reason == gate.ReasonAuditUnavailable {
		// The gate could not look for an earlier attempt, which may have run.
		err = fault.New(fault.Unavailable, outcome.Reason, "%s", outcome.Message)
	}
	if err != nil {
		return err
	}
	if outcome.Repeat = false; outcome.Status.Final() {
		err = t.add(ctx, &s.store.Queries, call.ID, &entry{Of: call.ID, Outcome: outcome})
	}
	if err != nil {
		return err
	}
	return t.catchUp(ctx, &s.store.Queries)
}

func (s *Service) fail(ctx context.Context, t *Turn, reason, message string) error {
	return s.end(ctx, t, store.TurnFailed, reason, message)
}

func (s *Service) end(ctx context.Context, t *Turn, status store.TurnStatus, reason, message string) error {
	if err := s.store.FinishTurn(ctx, t.ID, status, reason, message); err != nil {
		return err
	}
	return t.catchUp(ctx, &s.store.Queries)
}
