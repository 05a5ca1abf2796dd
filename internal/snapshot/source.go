package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Source is a configured source with its tools and its connection.
type Source struct {
	*config.Item[*config.Source]
	Policy *policy.Source

	// Conn was opened from this very Item, so a call goes where its digest says. OpenError says why it is nil.
	Conn      source.Source
	OpenError error

	// Tools are those that can be served. Listed is false until the source has answered once.
	Tools  []*Tool
	Listed bool

	// Credentials are the secrets that Conn signs in with.
	Credentials []string

	fingerprint  []byte
	allowPrivate bool
	toolRevision int32
}

// Tool is one tool of a source.
type Tool struct {
	// Def is the definition that an admin accepted, or the listed one for a tool that is new since.
	Def *source.Tool

	// MayReplace names, for a tool that nobody has accepted, the pinned tools that are gone. It may be one of them, renamed.
	MayReplace []string

	schema func() (*policy.Schema, error)
}

func newTool(def *source.Tool, mayReplace []string) *Tool {
	return &Tool{def, mayReplace, sync.OnceValues(func() (*policy.Schema, error) { return policy.CompileSchema(def.InputSchema) })}
}

// Opener opens a source. It does no I/O.
type Opener func(workspace string, item *config.Item[*config.Source], allowPrivate bool) (source.Source, error)

// loadSource builds a source, keeping from old, which may be nil, whatever has not changed.
func (c *Cache) loadSource(ctx context.Context, q *store.Queries, workspace string, item *config.Item[*config.Source], toolRevision int32, old *Source) (*Source, error) {
	if old == nil || old.ID != item.ID {
		old = &Source{Item: new(config.Item[*config.Source])}
	}
	if old.Revision == item.Revision && old.toolRevision == toolRevision {
		return old, nil
	}
	s := *old
	s.Item = item
	var err error
	if old.toolRevision != toolRevision {
		s.Tools, s.Listed, s.toolRevision = nil, toolRevision != 0, toolRevision
		if s.Listed {
			if s.Tools, err = loadTools(ctx, q, item.ID); err != nil {
				return nil, err
			}
		}
	}
	if old.Revision == item.Revision {
		return &s, nil
	}
	if s.Policy, err = item.Doc.Policy(); err != nil {
		return nil, fmt.Errorf("compile the rules of source %s: %w", item.Doc.Name, err)
	}
	s.fingerprint, s.allowPrivate = item.Doc.Fingerprint(), item.MayReachPrivate(item.Doc.Spec.URLs()...)
	if !bytes.Equal(s.fingerprint, old.fingerprint) || s.allowPrivate != old.allowPrivate {
		s.Credentials = item.Doc.Credentials()
		if s.Conn, s.OpenError = c.open(workspace, item, s.allowPrivate); s.OpenError != nil {
			s.Conn = nil
		}
	}
	return &s, nil
}

// loadTools returns what the source lists now, as it was pinned. A tool's behaviour never drops below the
// pinned one, and a tool that nobody has accepted counts as delete.
func loadTools(ctx context.Context, q *store.Queries, sourceID string) ([]*Tool, error) {
	row, err := q.SourceTools(ctx, sourceID)
	if err != nil {
		return nil, err
	}
	var listed, pinned []*source.Tool
	if err := json.Unmarshal(row.Listed, &listed); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(row.Pinned, &pinned); err != nil {
		return nil, err
	}
	accepted := make(map[string]*source.Tool, len(pinned))
	for _, def := range pinned {
		if def.Problem == "" {
			accepted[def.Name] = def
		}
	}
	gone := maps.Clone(accepted)
	for _, def := range listed {
		delete(gone, def.Name)
	}
	goneNames := slices.Collect(maps.Keys(gone))
	tools := make([]*Tool, 0, len(listed))
	for _, def := range listed {
		if def.Problem != "" {
			continue
		}
		var mayReplace []string
		if pin := accepted[def.Name]; pin == nil {
			def.Behaviour, mayReplace = policy.BehaviourDelete, goneNames
		} else {
			if def.Behaviour.Exceeds(pin.Behaviour) {
				pin.Behaviour = def.Behaviour
			}
			def = pin
		}
		tools = append(tools, newTool(def, mayReplace))
	}
	return tools, nil
}
