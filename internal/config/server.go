package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/policy"
)

// Server is a named selection of tools that agents connect to.
type Server struct {
	Name string `json:"name"`

	// Owner is a user's email address. Without one, only admins manage the server.
	Owner   string   `json:"owner,omitempty"`
	Sources []string `json:"sources,omitempty"`

	// Tools narrows the selection. Entries take wildcards: source__tool, or a bare name for any source.
	Tools []string `json:"tools,omitempty"`

	// Unprefixed names the one source whose tools are served under their real names.
	Unprefixed string `json:"unprefixed,omitempty"`

	// Groups says who may connect, and Agent which agent their own keys and OAuth tokens get.
	Groups []string `json:"groups,omitempty"`
	Agent  string   `json:"agent,omitempty"`

	OnPause policy.OnPause `json:"on_pause,omitempty"`

	// Wait is how long a held call over MCP waits for a decision before it answers pending.
	Wait policy.Duration `json:"wait,omitzero"`

	// Scripts offers the script tool over MCP.
	Scripts bool          `json:"scripts,omitzero"`
	Target  Target        `json:"target,omitzero"`
	Rules   []policy.Rule `json:"rules,omitempty"`
}

// Ref implements Doc.
func (s *Server) Ref() Ref { return KindServer.Ref(s.Name) }

// URLs implements Doc.
func (s *Server) URLs() []string { return append(s.Target.urls(), ruleURLs(s.Rules)...) }

// Selects reports whether the server serves a tool of one of its sources, given by its real name.
func (s *Server) Selects(source, tool string) bool {
	return len(s.Tools) == 0 || slices.ContainsFunc(s.Tools, func(entry string) bool {
		from, name, prefixed := strings.Cut(entry, "__")
		return policy.Wildcard(entry, tool) || prefixed && policy.ToolRef{Source: from, Tool: name}.Matches(source, tool)
	})
}

// Policy compiles the server's rules. The error is a policy.Problems.
func (s *Server) Policy() (*policy.Server, error) {
	rules, err := policy.Compile(s.Rules)
	if err != nil {
		return nil, err
	}
	return &policy.Server{
		Name: s.Name, Owner: s.Owner, Rules: rules, OnPause: cmp.Or(s.OnPause, policy.OnPauseDeny), Groups: s.Groups,
	}, nil
}
