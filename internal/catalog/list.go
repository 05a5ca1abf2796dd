package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/kinds"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// listTimeout leaves time for a command such as npx to fetch its server on the first start.
const listTimeout = time.Minute

var errOvertaken = errors.New("the source was changed while it was being listed")

// Probe opens a source, lists it and closes it, without storing anything. Give ctx a deadline to wait less than a minute.
func Probe(ctx context.Context, spec kinds.Spec, allowPrivate bool) ([]source.Tool, error) {
	conn, err := kinds.Open(spec, source.Options{AllowPrivate: allowPrivate}, kinds.Deps{})
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	return list(ctx, conn, nil, listTimeout)
}

// list returns a source's tools by name, and flags those that cannot be served. What known holds unchanged is not checked again.
func list(ctx context.Context, conn source.Source, known []source.Tool, timeout time.Duration) ([]source.Tool, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	tools, err := conn.Tools(ctx)
	if err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = errors.New("the source did not list its tools in time")
		}
		return nil, err
	}

	slices.SortStableFunc(tools, func(a, b source.Tool) int { return strings.Compare(a.Name, b.Name) })
	before := byName(known)
	for i := range tools {
		tool := &tools[i]
		switch old := before[tool.Name]; {
		case i+1 < len(tools) && tools[i+1].Name == tool.Name:
			tool.Problem = "The source lists more than one tool of this name."
		case tool.Problem != "":
		case old != nil && old.Problem == "" && sameJSON(old.InputSchema, tool.InputSchema):
		default:
			if _, err := policy.CompileSchema(tool.InputSchema); err != nil {
				tool.Problem = fmt.Sprintf("Its input schema cannot be used: %.300s", err)
			}
		}
		// One value that cannot be stored, such as an object with a repeated key, must not cost the whole list.
		for _, value := range []*jsontext.Value{&tool.InputSchema, &tool.OutputSchema, &tool.Annotations} {
			if len(*value) > 0 && !value.IsValid() {
				*value, tool.Problem = nil, "Its schemas or annotations are not valid JSON."
			}
		}
	}
	return slices.CompactFunc(tools, func(a, b source.Tool) bool { return a.Name == b.Name }), nil
}

func (c *Catalog) source(workspace, name string) *snapshot.Source {
	if w := c.cache.Workspace(workspace); w != nil {
		return w.Sources[name]
	}
	return nil
}

// refresh lists a source, and stores its health and any change to its tools.
func (c *Catalog) refresh(ctx context.Context, workspace, name string, timeout time.Duration) error {
	src := c.source(workspace, name)
	if src == nil {
		return errOvertaken
	}
	stored, err := loadLists(ctx, &c.store.Queries, src.ID)
	if err != nil {
		return err
	}
	tools, listErr := []source.Tool(nil), src.OpenError
	if src.Conn != nil {
		tools, listErr = list(ctx, src.Conn, stored.listed, timeout)
	}
	if listErr != nil {
		return errors.Join(&unlisted{listErr}, c.store.PutSourceHealth(ctx, src.ID, listErr.Error()))
	}

	// Raising the policy version makes every replica reload, so it is done only for a real change.
	if stored.revision == 0 || len(diff(stored.listed, tools)) > 0 {
		err := c.cache.Change(ctx, workspace, func(q *store.Queries) error {
			if revision, err := q.SourceRevision(ctx, src.ID); err != nil || revision != src.Revision {
				return errors.Join(errOvertaken, err)
			}
			if now, err := loadLists(ctx, q, src.ID); err != nil || now.revision != stored.revision {
				return cmp.Or(err, errListedMeanwhile)
			}
			// A built-in changes only when Holdpoint itself does.
			return record(ctx, q, author{workspace: workspace}, src.Item, tools, src.Doc.Builtin != nil)
		})
		if errors.Is(err, errListedMeanwhile) {
			return c.refresh(ctx, workspace, name, timeout)
		}
		return err
	}
	return c.store.PutSourceHealth(ctx, src.ID, "")
}

// errListedMeanwhile means that another list was stored first. Which of the two is newer, only a third can tell.
var errListedMeanwhile = errors.New("the source was listed meanwhile")

// unlisted is a failure of the source, as opposed to one of Holdpoint.
type unlisted struct{ error }
