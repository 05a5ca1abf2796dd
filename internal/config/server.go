package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/policy"
)

// Server is a named selection of tools that agents connect to.
type Server struct {
	Name string `json:"name" doc:"Agents connect to /mcp/name. It cannot be changed later."`

	Owner   string   `json:"owner,omitempty" doc:"The email address of a user, who manages it beside the admins."`
	Sources []string `json:"sources,omitempty" doc:"The sources whose tools it serves."`

	Tools []string `json:"tools,omitempty" restricts:"true" doc:"Serves only these: source__tool, or a bare name for any source. Both take *. An empty list is all of them."`

	Unprefixed string `json:"unprefixed,omitempty" doc:"The one source whose tools are served under their real names."`

	Groups []string `json:"groups,omitempty" restricts:"true" doc:"Who may connect, beside its owner and the admins. The default is any user."`
	Agent  string   `json:"agent,omitempty" doc:"The agent that people's own keys and OAuth tokens get."`

	OnPause policy.OnPause `json:"on_pause,omitempty" doc:"Whether an autonomy pause over MCP is denied, which is the default, or held for approval."`

	Wait policy.Duration `json:"wait,omitzero" zero:"allowed" doc:"How long a held call over MCP waits for a decision before it answers pending, up to 10m. The default is 0s."`

	Scripts bool          `json:"scripts,omitzero" doc:"Offers the script tool over MCP."`
	Target  Target        `json:"target,omitzero" doc:"Who is told about its held calls."`
	Rules   []policy.Rule `json:"rules,omitempty" restricts:"true" doc:"They run from top to bottom, after the source's."`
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
