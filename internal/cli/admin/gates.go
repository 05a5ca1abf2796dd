package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/cli"
)

const (
	firstRevision = 1
	maxListed     = 60
)

// Gates is holdpoint gates.
type Gates struct {
	List    ListGates `cmd:"" help:"List the gates that are waiting."`
	Show    ShowGate  `cmd:"" help:"Show one gate, with its redacted arguments."`
	Approve Approve   `cmd:"" help:"Approve a gate. This takes a personal token with the decide scope."`
	Deny    Deny      `cmd:"" help:"Deny a gate. This takes a personal token with the decide scope."`
}

// gate is what the commands print of the API's gate.
type gate struct {
	ID            string         `json:"id"`
	Kind          string         `json:"kind"`
	Status        string         `json:"status"`
	Revision      int            `json:"revision"`
	URL           string         `json:"url"`
	Tool          string         `json:"tool"`
	Requester     string         `json:"requester"`
	Agent         string         `json:"agent"`
	Rule          string         `json:"rule"`
	Message       string         `json:"message"`
	Prompt        string         `json:"prompt"`
	Justification string         `json:"justification"`
	Preview       jsontext.Value `json:"preview"`
	Form          jsontext.Value `json:"form"`
	Hidden        []string       `json:"hidden"`
	Cut           []string       `json:"cut"`
	Edited        []string       `json:"edited"`
	Quorum        int            `json:"quorum"`
	Approvals     int            `json:"approvals"`
	ExpiresAt     time.Time      `json:"expires_at"`
}

func (g *gate) print(say func(format string, args ...any)) {
	line := func(label, value string) {
		if value != "" {
			say("%-10s %s", label, value)
		}
	}
	block := func(label string, value jsontext.Value) {
		if value.Indent(jsontext.WithIndent("  ")) == nil {
			for text := range strings.SplitSeq(string(value), "\n") {
				line(label, text)
				label = ""
			}
		}
	}
	line("gate", fmt.Sprintf("%s (%s, %s, revision %d)", g.ID, g.Kind, g.Status, g.Revision))
	line("tool", g.Tool)
	line("for", g.Requester+", through "+g.Agent)
	// A hold's own message stands in both fields.
	if g.Message != g.Prompt {
		line("why", g.Message)
	} else if g.Rule != "" {
		line("why", "Held by "+g.Rule+".")
	}
	line("message", g.Prompt)
	line("agent says", g.Justification)
	block("arguments", g.Preview)
	block("form", g.Form)
	line("hidden", strings.Join(g.Hidden, ", "))
	line("cut", strings.Join(g.Cut, ", "))
	line("edited", strings.Join(g.Edited, ", "))
	line("expires", g.ExpiresAt.Format(time.RFC3339))
	line("portal", g.URL)
}

// ListGates is holdpoint gates list.
type ListGates struct {
	JSON bool `env:"HOLDPOINT_JSON" help:"Print every field, as JSON."`
	cli.Connection
}

// Run prints the pending gates that the credential may read.
func (c *ListGates) Run(ctx context.Context, t *cli.Terminal) error {
	gates, err := cli.List[jsontext.Value](ctx, &c.Connection, "/v1/gates/pending")
	switch {
	case err != nil:
		return err
	case c.JSON:
		return t.JSON(gates)
	case len(gates) == 0:
		t.Warn("nothing is waiting")
		return nil
	}
	rows := [][]string{{"ID", "KIND", "REV", "TOOL", "REQUESTER", "AGENT", "EXPIRES IN", "ARGUMENTS"}}
	for _, raw := range gates {
		var g gate
		if err := json.Unmarshal(raw, &g); err != nil {
			return err
		}
		preview := []rune(string(g.Preview))
		if len(preview) > maxListed {
			preview = append(preview[:maxListed], '…')
		}
		left := max(time.Until(g.ExpiresAt).Round(time.Second), 0)
		rows = append(rows, []string{g.ID, g.Kind, strconv.Itoa(g.Revision), g.Tool, g.Requester, g.Agent, left.String(), string(preview)})
	}
	return t.Table(rows)
}

// OneGate names a gate.
type OneGate struct {
	ID string `arg:"" help:"The gate's id, which is the call's approval_id."`
	cli.Connection
}

func (c *OneGate) fetch(ctx context.Context) (*gate, error) {
	g := new(gate)
	return g, c.Do(ctx, http.MethodGet, cli.Path("v1", "gates", c.ID), nil, g)
}

// ShowGate is holdpoint gates show.
type ShowGate struct{ OneGate }

// Run prints the gate.
func (c *ShowGate) Run(ctx context.Context, t *cli.Terminal) error {
	g, err := c.fetch(ctx)
	if err == nil {
		g.print(t.Say)
	}
	return err
}

// answer is the body of a decision.
type answer struct {
	Decision  string         `json:"decision"`
	Scope     string         `json:"scope,omitempty"`
	Note      string         `json:"note,omitempty"`
	Revision  int            `json:"revision"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Values    jsontext.Value `json:"values,omitzero"`
	Free      []string       `json:"free,omitempty"`
}

// Deciding is what approve and deny share.
type Deciding struct {
	OneGate
	Note     string `env:"HOLDPOINT_NOTE" placeholder:"TEXT" help:"A note for the agent and the journal."`
	Revision int    `env:"HOLDPOINT_REVISION" placeholder:"N" help:"The revision that you read. An edited call is not approved without it."`
}

func (c *Deciding) decide(ctx context.Context, t *cli.Terminal, a answer) error {
	g, err := c.fetch(ctx)
	if err != nil {
		return err
	}
	// Printing the preview is not the same as having read it before deciding.
	if c.Revision == 0 && a.Decision == "approve" && g.Revision != firstRevision && g.Status == "pending" {
		g.print(t.Warn)
		return fmt.Errorf("this call has changed since it was held; if the arguments above are right, add --revision %d", g.Revision)
	}
	a.Note, a.Revision = c.Note, cmp.Or(c.Revision, g.Revision)
	g = new(gate)
	if err := c.Do(ctx, http.MethodPost, cli.Path("v1", "gates", c.ID, "decision"), a, g); err != nil {
		return err
	}
	g.print(t.Warn)
	if g.Status == "pending" {
		t.Say("%s has %d of %d approvals", c.ID, g.Approvals, g.Quorum)
	} else {
		t.Say("%s %s", g.Status, c.ID)
	}
	return nil
}

// Approve is holdpoint gates approve.
type Approve struct {
	Deciding

	// The variable is not that of token create, whose scopes are other things.
	Scope  string   `env:"HOLDPOINT_APPROVAL_SCOPE" enum:"once,thread,always" default:"once" help:"How far the approval reaches: once, thread or always."`
	Free   []string `env:"HOLDPOINT_FREE" placeholder:"PATH" help:"With --scope always, an argument that may differ next time."`
	Edit   string   `env:"HOLDPOINT_EDIT" placeholder:"JSON" help:"Change the arguments first, with a JSON merge patch."`
	Values string   `env:"HOLDPOINT_VALUES" placeholder:"JSON" help:"The answer to a form."`
}

// Run approves the gate, and shows what was approved: after an edit, the new arguments.
func (c *Approve) Run(ctx context.Context, t *cli.Terminal) error {
	edit, editErr := object("--edit", c.Edit)
	values, valuesErr := object("--values", c.Values)
	if err := errors.Join(editErr, valuesErr); err != nil {
		return err
	}
	return c.decide(ctx, t, answer{Decision: "approve", Scope: c.Scope, Free: c.Free, Arguments: edit, Values: values})
}

func object(flag, text string) (jsontext.Value, error) {
	if text == "" {
		return nil, nil
	}
	if value := jsontext.Value(text); value.IsValid() && value.Kind() == '{' {
		return value, nil
	}
	return nil, fmt.Errorf(`%s must be a JSON object, such as '{"amount": 50}'`, flag)
}

// Deny is holdpoint gates deny.
type Deny struct{ Deciding }

// Run denies the gate, and shows what was denied.
func (c *Deny) Run(ctx context.Context, t *cli.Terminal) error {
	return c.decide(ctx, t, answer{Decision: "deny"})
}
