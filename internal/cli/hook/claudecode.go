package hook

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/client"
	"github.com/holdpoint/holdpoint/internal/cli"
)

const (
	preToolUse = "PreToolUse"

	// maxEvent is the size of the largest call that Holdpoint takes.
	maxEvent = 8 << 20
)

type event struct {
	Name      string         `json:"hook_event_name"`
	SessionID string         `json:"session_id"`
	Directory string         `json:"cwd"`
	Tool      string         `json:"tool_name"`
	Input     jsontext.Value `json:"tool_input"`
}

type decision struct {
	Event      string         `json:"hookEventName"`
	Permission string         `json:"permissionDecision,omitempty"`
	Reason     string         `json:"permissionDecisionReason,omitempty"`
	Input      jsontext.Value `json:"updatedInput,omitzero"`
}

func (c *claudeCode) answer(ctx context.Context, door *client.Client, term *cli.Terminal) error {
	e, err := readEvent(ctx, term.In)
	if err != nil {
		return err
	}
	if c.SkipMCP != "" && strings.HasPrefix(e.Tool, "mcp__"+c.SkipMCP+"__") {
		return write(term, decision{Event: preToolUse})
	}
	req := client.Request{Server: c.Server, Tool: c.Source + "__" + e.Tool, Arguments: stdjson.RawMessage(e.Input), ThreadID: e.SessionID}
	if e.Directory != "" {
		// An approver cannot judge a relative path without it.
		req.Justification = "Working directory: " + e.Directory
	}
	call, err := door.Run(ctx, req, func(held *client.Call) { term.Warn("Waiting for approval at %s", held.ApprovalURL) })
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return write(term, c.decide(e, call))
}

func write(term *cli.Terminal, d decision) error {
	return term.JSON(struct {
		Decision decision `json:"hookSpecificOutput"`
	}{d})
}

// decide lets the tool run only on arguments that were released to this very process.
func (c *claudeCode) decide(e *event, call *client.Call) decision {
	d := decision{Event: preToolUse, Permission: "allow", Reason: "Allowed by Holdpoint (" + call.Reason + ")."}
	if call.Released == nil {
		d.Permission, d.Reason = "deny", (&client.Refusal{Call: call}).Error()
		return d
	}
	if !bytes.Equal(call.Released, e.Input) {
		d.Input = jsontext.Value(call.Released)
	}
	if c.Prompt && call.ApprovalID == "" {
		if d.Permission, d.Reason = "", ""; d.Input != nil {
			d.Permission, d.Reason = "ask", "A Holdpoint rule changed the input."
		}
	}
	return d
}

// readEvent gives up with ctx, since a standard input that is never closed would otherwise outlast the deadline.
func readEvent(ctx context.Context, in io.Reader) (*event, error) {
	var data []byte
	read := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(in, maxEvent+1))
		read <- err
	}()
	select {
	case <-ctx.Done():
		return nil, fmt.Errorf("read the event: %w", context.Cause(ctx))
	case err := <-read:
		if err != nil {
			return nil, fmt.Errorf("read the event: %w", err)
		}
	}
	var e event
	switch {
	case len(data) > maxEvent:
		return nil, errors.New("the event is larger than 8 MiB")
	case json.Unmarshal(data, &e) != nil || e.Name != preToolUse || e.Tool == "" || e.Input.Kind() != '{':
		return nil, errors.New("standard input must be a PreToolUse event in JSON, with tool_name and the object tool_input")
	}
	return &e, e.Input.Compact()
}
