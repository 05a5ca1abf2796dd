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
	Name string `json:"name"`

	// Owner is a user's email address. Without one, only admins manage the source.
	Owner string `json:"owner,omitempty"`
	kinds.Spec

	// TrustReads gives the read tier to the source's pinned read tools.
	TrustReads bool `json:"trust_reads,omitzero"`

	// Capability names the source's row in the tier table.
	Capability string `json:"capability,omitempty"`

	// Behaviours overrides what tools say about themselves, by real name.
	Behaviours map[string]policy.Behaviour `json:"behaviours,omitempty"`

	Auth   Auth          `json:"auth,omitzero"`
	Target Target        `json:"target,omitzero"`
	Rules  []policy.Rule `json:"rules,omitempty"`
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
	PerUser PerUser `json:"per_user"`

	// The rest is the OAuth client. What is left out is discovered from the source.
	AuthorizeURL string   `json:"authorize_url,omitempty"`
	TokenURL     string   `json:"token_url,omitempty"`
	ClientID     string   `json:"client_id,omitempty"`
	ClientSecret string   `json:"client_secret,omitempty" secret:"true"`
	Scopes       []string `json:"scopes,omitempty"`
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
