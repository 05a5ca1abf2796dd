package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// maxEvents is how many tools one listing names in the journal. The rest are counted.
const maxEvents = 100

// The ways in which a tool can differ from its pin.
const (
	Added   = "added"
	Changed = "changed"
	Removed = "removed"
)

// Change is a difference between two lists of a source's tools.
type Change struct {
	Tool   string       `json:"tool"`
	Kind   string       `json:"kind" enum:"added,changed,removed"`
	Fields []string     `json:"fields,omitempty" doc:"The parts of a changed tool that differ."`
	Before *source.Tool `json:"before,omitempty"`
	After  *source.Tool `json:"after,omitempty"`
}

// lists is a source's tools as accepted and as last listed. The revision is zero until it has been listed.
type lists struct {
	revision       int32
	pinned, listed []source.Tool
}

func loadLists(ctx context.Context, q *store.Queries, sourceID string) (*lists, error) {
	row, err := q.SourceTools(ctx, sourceID)
	if errors.Is(err, store.ErrNotFound) {
		return &lists{}, nil
	}
	if err != nil {
		return nil, err
	}
	l := &lists{revision: row.Revision}
	return l, errors.Join(json.Unmarshal(row.Pinned, &l.pinned), json.Unmarshal(row.Listed, &l.listed))
}

func (l *lists) save(ctx context.Context, q *store.Queries, sourceID string) error {
	pinned, pinnedErr := json.Marshal(l.pinned, jsontext.AllowInvalidUTF8(true))
	listed, listedErr := json.Marshal(l.listed, jsontext.AllowInvalidUTF8(true))
	if err := errors.Join(pinnedErr, listedErr); err != nil {
		return err
	}
	return q.PutSourceTools(ctx, sourceID, pinned, listed)
}

// Record stores what Probe returned for a source that by has just saved, inside that change's transaction.
//
// A source's first list is pinned. So is a later one when an admin saved it and the tools come from the
// configuration itself. An MCP server's changes always wait for Accept, so that rotating its token accepts nothing.
func Record(ctx context.Context, q *store.Queries, by *identity.Person, item *config.Item[*config.Source], tools []source.Tool) error {
	trusted := item.Doc.Builtin != nil || (item.Doc.MCP == nil && by.Role.IsAdmin())
	return record(ctx, q, authorOf(by), item, tools, trusted)
}

func record(ctx context.Context, q *store.Queries, by author, item *config.Item[*config.Source], tools []source.Tool, pin bool) error {
	l, err := loadLists(ctx, q, item.ID)
	if err != nil {
		return err
	}
	if err := q.PutSourceHealth(ctx, item.ID, ""); err != nil {
		return err
	}
	first, changes := l.revision == 0, diff(l.listed, tools)
	if !first && len(changes) == 0 {
		return nil
	}
	if l.listed = tools; first || pin {
		l.pinned = tools
	}
	if err := l.save(ctx, q, item.ID); err != nil || first {
		return err
	}
	return by.journal(ctx, q, item.Doc.Name, changes, func(c Change) string { return "tool_" + c.Kind })
}

// author is who an event is written for. A change that a source made by itself has no user.
type author struct{ workspace, user, channel string }

func authorOf(by *identity.Person) author { return author{by.Workspace, by.Email, string(by.Channel)} }

func (a author) journal(ctx context.Context, q *store.Queries, sourceName string, changes []Change, action func(Change) string) error {
	var records []*holdpointv1.JournalRecord
	for i, change := range changes[:min(len(changes), maxEvents)] {
		event := &holdpointv1.Event{
			Workspace: a.workspace, Kind: journal.KindChange, Outcome: action(change), User: a.user, Channel: a.channel,
			Source: sourceName, Tool: journal.Name(change.Tool),
			Management: &holdpointv1.Management{Action: action(change), Resource: "source", Name: sourceName, Fields: change.Fields},
		}
		if i == maxEvents-1 && len(changes) > maxEvents {
			event.Message = fmt.Sprintf("And %d more tools.", len(changes)-maxEvents)
		}
		records = append(records, q.Record(event, nil))
	}
	return q.Append(ctx, records...)
}

func byName(tools []source.Tool) map[string]*source.Tool {
	index := make(map[string]*source.Tool, len(tools))
	for i := range tools {
		index[tools[i].Name] = &tools[i]
	}
	return index
}

// diff returns the changes between two lists, by name.
func diff(before, after []source.Tool) []Change {
	var changes []Change
	old := byName(before)
	for name, tool := range byName(after) {
		if old[name] == nil {
			changes = append(changes, Change{Tool: name, Kind: Added, After: tool})
		} else if fields := changedFields(old[name], tool); len(fields) > 0 {
			changes = append(changes, Change{Tool: name, Kind: Changed, Fields: fields, Before: old[name], After: tool})
		}
		delete(old, name)
	}
	for name, tool := range old {
		changes = append(changes, Change{Tool: name, Kind: Removed, Before: tool})
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Tool, b.Tool) })
	return changes
}

func changedFields(a, b *source.Tool) []string {
	var fields []string
	for field, same := range map[string]bool{
		"title":         a.Title == b.Title,
		"description":   a.Description == b.Description,
		"input_schema":  sameJSON(a.InputSchema, b.InputSchema),
		"output_schema": sameJSON(a.OutputSchema, b.OutputSchema),
		"annotations":   sameJSON(a.Annotations, b.Annotations),
		"behaviour":     a.Behaviour == b.Behaviour,
		"method":        a.Method == b.Method,
		"path":          a.Path == b.Path,
		"problem":       (a.Problem == "") == (b.Problem == ""),
	} {
		if !same {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}

// sameJSON ignores spacing and the order of keys. Storing drops an empty value, so that equals none.
func sameJSON(a, b jsontext.Value) bool {
	return bytes.Equal(a, b) || canonical(a) == canonical(b)
}

func canonical(value jsontext.Value) string {
	if sorted, err := policy.Canonical(value); err == nil {
		value = sorted
	}
	if slices.Contains([]string{"null", "{}", "[]", `""`}, string(value)) {
		return ""
	}
	return string(value)
}
