package config

import (
	"cmp"
	"slices"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/kinds"
	"github.com/holdpoint/holdpoint/policy"
)

// Source is where tools come from.
type Source struct {
	Name string `json:"name" doc:"The prefix of its tools, as in name__tool. It cannot be changed later."`

	Owner string `json:"owner,omitempty" doc:"The email address of a user, who manages it beside the admins."`
	kinds.Spec

	TrustReads bool `json:"trust_reads,omitzero" doc:"Gives the read tier to the source's pinned read tools."`

	Capability string `json:"capability,omitempty" doc:"The source's row in the tier table, such as sandbox or web_search."`

	Behaviours map[string]policy.Behaviour `json:"behaviours,omitempty" doc:"Overrides what tools say about themselves, by real name."`

	Auth   Auth          `json:"auth,omitzero" restricts:"true" doc:"Has calls carry each user's own credential."`
	Target Target        `json:"target,omitzero" doc:"Who is told about its held calls."`
	Rules  []policy.Rule `json:"rules,omitempty" restricts:"true" doc:"They run from top to bottom, before the server's."`
}

// PerUser is how each user connects a credential of their own.
type PerUser string

// The ways to connect.
const (
	PerUserSecret PerUser = "secret"
	PerUserOAuth  PerUser = "oauth"
)

// Auth says that calls carry each user's own credential. It is off when PerUser is empty.
type Auth struct {
	PerUser PerUser `json:"per_user" restricts:"true" doc:"How each user connects a credential of their own."`

	AuthorizeURL string   `json:"authorize_url,omitempty" doc:"For oauth: where users are sent to consent. An MCP server at an address may leave it to discovery."`
	TokenURL     string   `json:"token_url,omitempty" doc:"For oauth: where tokens are fetched. An MCP server at an address may leave it to discovery."`
	ClientID     string   `json:"client_id,omitempty" doc:"For oauth: Holdpoint's id at the provider. An MCP server at an address may leave it to registration."`
	ClientSecret string   `json:"client_secret,omitempty" secret:"true" doc:"For oauth: the client's secret. A credential."`
	Scopes       []string `json:"scopes,omitempty" doc:"For oauth: the scopes to ask for."`
}

// Ref implements Doc.
func (s *Source) Ref() Ref { return KindSource.Ref(s.Name) }

// URLs implements Doc. Spec.URLs has only the addresses of the tools.
func (s *Source) URLs() []string {
	return slices.Concat(s.Spec.URLs(), given(s.Auth.TokenURL), s.Target.urls(), ruleURLs(s.Rules))
}

// Policy compiles the source's rules. The error is a policy.Problems.
func (s *Source) Policy() (*policy.Source, error) {
	rules, err := policy.Compile(s.Rules)
	if err != nil {
		return nil, err
	}
	return &policy.Source{Name: s.Name, Owner: s.Owner, Rules: rules}, nil
}

// PolicyTool gives a listed tool its behaviour and tier. The caller fills in Served and Schema.
func (s *Source) PolicyTool(tool *source.Tool) *policy.Tool {
	behaviour := cmp.Or(s.Behaviours[tool.Name], tool.Behaviour, policy.BehaviourDelete)
	return &policy.Tool{
		Name: tool.Name, Behaviour: behaviour, Method: tool.Method, Path: tool.Path,
		Tier: policy.TierOf(cmp.Or(s.Spec.Capability(), s.Capability), tool.Name, behaviour, s.TrustReads),
	}
}
