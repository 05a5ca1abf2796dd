package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/policy"
)

// Separator stands between a source's name and a tool's in a served name.
const Separator = "__"

// The names of the tools that the MCP door adds to a server.
const (
	ApprovalStatusTool = "approval_status"
	ScriptTool         = "run_script"
)

// maxName is the longest tool name that every model API accepts.
const maxName = 64

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// Server is a configured server with the tools that it serves.
type Server struct {
	*config.Item[*config.Server]
	Policy  *policy.Server
	Sources []*Source

	// Tools is sorted by name.
	Tools  []*Served
	byName map[string]*Served

	// plain is the server without its workflows, if it has any.
	plain *Server
}

// Served is a tool as one server offers it.
type Served struct {
	*Tool
	Name   string
	Source *Source

	bare     policy.Tool
	compiled func() *policy.Tool
}

// Policy returns what the admission decision reads of the tool. The schema is compiled on first use.
func (s *Served) Policy() *policy.Tool { return s.compiled() }

// Behaviour returns the tool's behaviour after overrides.
func (s *Served) Behaviour() policy.Behaviour { return s.bare.Behaviour }

// Tier returns the tool's tier.
func (s *Served) Tier() policy.Tier { return s.bare.Tier }

// Tool finds a tool by its served name, or by its source's and its real name joined by Separator.
// A tool whose schema cannot be compiled is not served.
func (s *Server) Tool(name string) *Served {
	if tool := s.byName[name]; tool != nil {
		if _, err := tool.schema(); err == nil {
			return tool
		}
	}
	return s.undeclared(name)
}

// loadServer builds a server, keeping from old, which may be nil, whatever has not changed.
func loadServer(item *config.Item[*config.Server], sources map[string]*Source, old *Server) (*Server, error) {
	if old != nil && old.plain != nil {
		old = old.plain
	}
	s := &Server{Item: item, byName: map[string]*Served{}}
	for _, name := range item.Doc.Sources {
		if src := sources[name]; src != nil && !slices.Contains(s.Sources, src) {
			s.Sources = append(s.Sources, src)
		}
	}
	if old != nil && old.ID == item.ID && old.Revision == item.Revision {
		if slices.Equal(old.Sources, s.Sources) {
			return old, nil
		}
		s.Policy = old.Policy
	} else {
		var err error
		if s.Policy, err = item.Doc.Policy(); err != nil {
			return nil, fmt.Errorf("compile the rules of server %s: %w", item.Doc.Name, err)
		}
	}
	for _, src := range s.Sources {
		for _, tool := range src.Tools {
			if item.Doc.Selects(src.Doc.Name, tool.Def.Name) && !s.slipsRule(src, tool) {
				s.serve(src, tool)
			}
		}
	}
	slices.SortFunc(s.Tools, func(a, b *Served) int { return strings.Compare(a.Name, b.Name) })
	return s, nil
}

// slipsRule reports whether the tool may be one that a rule names, under a new name that the rule does not match.
func (s *Server) slipsRule(src *Source, tool *Tool) bool {
	slips := func(rule policy.Rule) bool {
		named := func(name string) bool { return rule.Match.Tool != "" && policy.Wildcard(rule.Match.Tool, name) }
		return slices.ContainsFunc(tool.MayReplace, named) && !named(tool.Def.Name)
	}
	return len(tool.MayReplace) > 0 && (slices.ContainsFunc(src.Doc.Rules, slips) || slices.ContainsFunc(s.Doc.Rules, slips))
}

func (s *Server) serve(src *Source, tool *Tool) {
	full := src.Doc.Name + Separator + tool.Def.Name
	served := &Served{Tool: tool, Source: src, Name: servedName(full, tool.Def.Name, s.Doc.Unprefixed == src.Doc.Name)}
	if s.byName[served.Name] != nil || s.byName[full] != nil {
		return
	}
	served.bare = *src.Doc.PolicyTool(tool.Def)
	served.bare.Served = served.Name
	served.compiled = sync.OnceValue(func() *policy.Tool {
		compiled := served.bare
		compiled.Schema, _ = tool.schema()
		return &compiled
	})
	s.Tools = append(s.Tools, served)
	s.byName[served.Name], s.byName[full] = served, served
}

// servedName returns a name that clients accept. It depends on no other tool, so it stays the same as tools
// come and go; a name that had to be changed ends in a hash of the real one, which keeps it distinct.
func servedName(full, own string, unprefixed bool) string {
	name := full
	if unprefixed && own != "" && own != ApprovalStatusTool && own != ScriptTool && !strings.Contains(own, Separator) {
		name = own
	}
	safe := unsafeInName.ReplaceAllString(name, "_")
	if safe == name && len(name) <= maxName {
		return name
	}
	sum := sha256.Sum256([]byte(full))
	suffix := "_" + hex.EncodeToString(sum[:4])
	return safe[:min(len(safe), maxName-len(suffix))] + suffix
}
