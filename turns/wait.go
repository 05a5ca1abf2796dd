package turns

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Wait is a gate at which a call of a turn waits.
type Wait struct {
	// ID is the gate's id, followed after an edit by a dot and the revision. An answer names it,
	// and so can only be about the arguments that were shown with it.
	ID     string
	GateID string
	Call   *Call

	// First says that the call has met no other gate, and has not been edited.
	First bool
}

// findWaits asks the calls' own rows, so that a turn stops being paused the moment that a gate is decided.
func (s *Service) findWaits(ctx context.Context, t *Turn) error {
	t.Waits = nil
	if t.Ended() {
		return nil
	}
	var waits []*Wait
	for _, call := range t.unfinished() {
		row, err := s.store.CallByIdempotencyKey(ctx, t.KeyID, call.ID)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil || row.Status != store.CallPending {
			return err
		}
		waits = append(waits, &Wait{
			ID: waitID(row.GateID, row.Revision), GateID: row.GateID, Call: call, First: row.GateID == row.ApprovalID && row.Revision == 1,
		})
	}
	t.Waits = waits
	return nil
}

func waitID(gateID string, revision int32) string {
	if revision == 1 {
		return gateID
	}
	return fmt.Sprint(gateID, ".", revision)
}

func parseWaitID(id string) (gateID string, revision int32, ok bool) {
	gateID, suffix, edited := strings.Cut(id, ".")
	if !edited {
		return gateID, 1, true
	}
	n, err := strconv.ParseInt(suffix, 10, 32)
	return gateID, int32(n), err == nil && n > 1
}

// OnlyWait returns the turn's wait if it is the only one that the turn has ever had, so that an answer
// which names none cannot be meant for another.
func (t *Turn) OnlyWait() *Wait {
	for _, step := range t.Steps {
		for _, call := range step.Calls {
			if call.Outcome != nil && call.Outcome.ApprovalID != "" {
				return nil
			}
		}
	}
	if len(t.Waits) != 1 || !t.Waits[0].First {
		return nil
	}
	return t.Waits[0]
}

// Question is a wait as a client shows it to a person.
type Question struct {
	ID        string         `json:"approval_id"`
	Kind      store.GateKind `json:"kind"`
	Tool      string         `json:"tool"`
	Reason    string         `json:"reason"`
	Message   string         `json:"message"`
	URL       string         `json:"approval_url"`
	ExpiresAt time.Time      `json:"expires_at"`
	Scopes    []policy.Scope `json:"scopes"`
	Form      jsontext.Value `json:"form,omitzero"`

	// Preview is the arguments as they will be sent, redacted. Changed lists those that rules set.
	// An agent may not read what rules set, so a preview with any goes only to an approver.
	Preview jsontext.Value `json:"preview,omitzero"`
	Changed []string       `json:"changed,omitempty"`
}

// Questions describes each wait of the caller's turn. The approver may be nil.
func (s *Service) Questions(ctx context.Context, caller *snapshot.Caller, approver *identity.Person, t *Turn) (questions []*Question, err error) {
	questions = make([]*Question, len(t.Waits))
	for i, wait := range t.Waits {
		if questions[i], err = s.question(ctx, caller, approver, wait); err != nil {
			return nil, err
		}
	}
	return questions, nil
}

func (s *Service) question(ctx context.Context, caller *snapshot.Caller, approver *identity.Person, wait *Wait) (*Question, error) {
	view, err := s.gate.Gate(ctx, caller.User.Person(policy.ChannelAPI, identity.Read), wait.GateID)
	if err != nil {
		return nil, err
	}
	q := &Question{
		ID: waitID(view.ID, view.Revision), Kind: view.Kind, Tool: view.Tool, Reason: view.Reason, URL: view.URL, ExpiresAt: view.ExpiresAt,
		Message: strings.TrimSpace(view.Prompt + " " + view.Message), Scopes: view.Scopes, Form: view.Form, Preview: view.Preview, Changed: view.Changed,
	}
	if view.Prompt == view.Message {
		q.Message = view.Message
	}
	if len(view.Changed) > 0 && !s.mayRead(ctx, approver, view.ID) {
		q.Preview = nil
	}
	return q, nil
}

func (s *Service) mayRead(ctx context.Context, person *identity.Person, gateID string) bool {
	if person == nil {
		return false
	}
	_, err := s.gate.Gate(ctx, person, gateID)
	return err == nil
}
