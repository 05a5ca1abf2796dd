package catalog

import (
	"context"
	"weak"

	"github.com/holdpoint/holdpoint/internal/snapshot"
)

// survey is a source's status without its health. It holds for one snapshot of the source and one revision of its lists.
type survey struct {
	Status
	of weak.Pointer[snapshot.Source]
}

// survey reads and compares a source's lists only if they or the source have changed since it last did.
func (c *Catalog) survey(ctx context.Context, workspace string, src *snapshot.Source) (*Status, error) {
	revision, err := c.store.ToolRevision(ctx, src.ID)
	if err != nil {
		return nil, err
	}
	key := [2]string{workspace, src.Doc.Name}
	value, _ := c.surveys.Load(key)
	if kept, ok := value.(*survey); ok && kept.of.Value() == src && kept.Revision == revision {
		return new(kept.Status), nil
	}
	l, err := loadLists(ctx, &c.store.Queries, src.ID)
	if err != nil {
		return nil, err
	}
	s := Status{Changes: diff(l.pinned, l.listed), Revision: l.revision}
	for _, served := range src.Tools {
		tool, judged := Tool{Tool: *served.Def}, src.Doc.PolicyTool(served.Def)
		tool.Behaviour, tool.Tier = judged.Behaviour, judged.Tier
		s.Tools = append(s.Tools, tool)
	}
	for _, tool := range l.listed {
		if tool.Problem != "" {
			s.Tools = append(s.Tools, Tool{Tool: tool})
		}
	}
	s.Health = Health{Status: "unchecked", Tools: len(src.Tools), Flagged: len(s.Tools) - len(src.Tools), Changes: len(s.Changes)}
	c.surveys.Store(key, &survey{s, weak.Make(src)})
	return &s, nil
}
