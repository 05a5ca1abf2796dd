package turns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/store"
)

// errUnreadable leaves out its cause, which could quote what was said.
var errUnreadable = errors.New("an entry of a turn is not the JSON that was expected")

// Turn is a turn as far as it has been read.
type Turn struct {
	store.Turn

	// Input is the caller's message.
	Input Input
	Steps []*Step

	// Draft is the reply that is arriving, or nil. If another takes its place under a new id, it broke off.
	Draft *Draft

	// Waits are the gates at which the turn is paused. While anything else is under way there are none.
	Waits []*Wait
}

// Input is the message that began a turn.
type Input struct {
	ID   string `json:"id"`
	Text string `json:"text"`

	// Direct says that the message is itself a tool call, so that no model is asked.
	Direct bool `json:"direct,omitzero"`
}

// Step is one whole reply of the model, or the call that a direct message makes.
type Step struct {
	ID    string  `json:"id"`
	Text  string  `json:"text,omitempty"`
	Calls []*Call `json:"calls,omitempty"`
}

// Draft is the start of a Step's text.
type Draft struct {
	ID   string
	text strings.Builder
}

// Text returns what has arrived so far.
func (d *Draft) Text() string { return d.text.String() }

// Call is a tool call as it was asked for.
type Call struct {
	// ID is also the call's idempotency key at the gate.
	ID string `json:"id"`

	// ModelID is the model's own name for the call.
	ModelID string `json:"model_id,omitempty"`
	Tool    string `json:"tool"`

	// Arguments is text, because what a model writes need not be JSON.
	Arguments string `json:"arguments"`

	// Outcome is nil until the call has ended.
	Outcome *gate.Call `json:"-"`
}

// Name returns the tool's name, or a word for it if the model gave none.
func (c *Call) Name() string { return cmp.Or(c.Tool, "unnamed") }

// entry is one record of a turn's log. It holds an input, a step, a fragment or an outcome.
type entry struct {
	Input *Input `json:"input,omitempty"`
	Step  *Step  `json:"step,omitempty"`

	Fragment *fragment `json:"fragment,omitempty"`

	// Of is the id of the call that Outcome ends.
	Of      string     `json:"of,omitempty"`
	Outcome *gate.Call `json:"outcome,omitempty"`
}

// fragment is the text at one offset of the reply that would be the step of that index and id.
type fragment struct {
	Index  int    `json:"index"`
	ID     string `json:"id"`
	Offset int    `json:"offset"`
	Text   string `json:"text"`
}

// asSent keeps the bytes of a tool's result.
var asSent = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

// Ended reports whether nothing more will happen in the turn.
func (t *Turn) Ended() bool { return t.Status != store.TurnRunning }

// Resting reports whether the turn has ended or is paused.
func (t *Turn) Resting() bool { return t.Ended() || len(t.Waits) > 0 }

// unfinished returns the calls that have no outcome. Only the last step can have any.
func (t *Turn) unfinished() (calls []*Call) {
	if len(t.Steps) == 0 {
		return nil
	}
	for _, call := range t.Steps[len(t.Steps)-1].Calls {
		if call.Outcome == nil {
			calls = append(calls, call)
		}
	}
	return calls
}

// addStep logs the turn's next step. Its calls get ids that name their place, from which turnOfCall finds the turn.
func (t *Turn) addStep(ctx context.Context, q *store.Queries, step *Step) error {
	for i, call := range step.Calls {
		call.ID = fmt.Sprintf("%s-%d-%d", t.ID, len(t.Steps), i)
	}
	return t.add(ctx, q, fmt.Sprint("step ", len(t.Steps)), &entry{Step: step})
}

func turnOfCall(callID string) string {
	turnID, _, _ := strings.Cut(callID, "-")
	return turnID
}

// add writes to the log. The turn in memory learns of it from catchUp, because another attempt may have been first.
func (t *Turn) add(ctx context.Context, q *store.Queries, name string, e *entry) error {
	body, err := json.Marshal(e, asSent)
	if err != nil {
		return errUnreadable
	}
	return q.AppendToTurn(ctx, t.ID, name, body)
}

// catchUp reads the turn's row, and the entries that are new.
func (t *Turn) catchUp(ctx context.Context, q *store.Queries) error {
	row, err := q.Turn(ctx, t.ID)
	if errors.Is(err, store.ErrNotFound) {
		return ErrNotFound
	} else if err != nil {
		return err
	}
	return t.readUpTo(ctx, q, row)
}

func (t *Turn) readUpTo(ctx context.Context, q *store.Queries, row *store.Turn) error {
	if row.LastEntry > t.LastEntry {
		entries, err := q.TurnEntries(ctx, row, t.LastEntry)
		if err != nil {
			return err
		}
		for _, stored := range entries {
			var e entry
			if json.Unmarshal(stored.Body, &e, asSent) != nil {
				return errUnreadable
			}
			t.apply(&e)
		}
	}
	t.Turn = *row
	return nil
}

func (t *Turn) apply(e *entry) {
	switch {
	case e.Input != nil:
		t.Input = *e.Input
	case e.Step != nil:
		t.Steps, t.Draft = append(t.Steps, e.Step), nil
	case e.Outcome != nil:
		for _, call := range t.unfinished() {
			if call.ID == e.Of {
				call.Outcome = e.Outcome
			}
		}
	case e.Fragment != nil && e.Fragment.Index == len(t.Steps):
		t.extendDraft(e.Fragment)
	}
}

// extendDraft keeps the draft the start of one reply, even if a fragment is missing or two attempts write at once.
func (t *Turn) extendDraft(f *fragment) {
	if f.Offset == 0 {
		t.Draft = &Draft{ID: f.ID}
	}
	if t.Draft != nil && t.Draft.ID == f.ID && t.Draft.text.Len() == f.Offset {
		t.Draft.text.WriteString(f.Text)
	}
}
