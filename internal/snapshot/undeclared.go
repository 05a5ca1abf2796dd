package snapshot

import (
	"strings"
)

// undeclared returns the tool that stands for a name which a local source takes without declaring it, or nil.
func (s *Server) undeclared(name string) *Served {
	from, own, prefixed := strings.Cut(name, Separator)
	if !prefixed {
		from, own = s.Doc.Unprefixed, name
	}
	for _, src := range s.Sources {
		if src.Doc.Name != from || !s.Doc.Selects(from, own) {
			continue
		}
		if def := src.Doc.Local.Other(own); def != nil {
			// The tool is served for this call only: a snapshot never changes.
			once := &Server{Item: s.Item, byName: map[string]*Served{}}
			once.serve(src, newTool(def, nil))
			// A held call is found again by its served name, so that must be the real one, however long.
			tool := once.Tools[0]
			tool.Name = from + Separator + own
			tool.bare.Served = tool.Name
			return tool
		}
	}
	return nil
}
