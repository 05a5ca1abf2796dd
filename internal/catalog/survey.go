package catalog

import (
	"context"

	"github.com/holdpoint/holdpoint/internal/snapshot"
)

// survey returns a source's status without its health. It reads and compares the lists only if
// they or the source have changed since it last did.
func (c *Catalog) survey(ctx context.Context, workspace string, src *snapshot.Source) (*Status, error) {
	revision, err := c.store.ToolRevision(ctx, src.ID)
	if err != nil {
		return nil, err
	}
	name := workspace + "/" + src.Doc.Name
	if kept, ok := c.surveys.Load(name, src); ok && kept.Revision == revision {
		return &kept, nil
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
	c.surveys.Store(name, src, s)
	return &s, nil
}
