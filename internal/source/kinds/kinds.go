// Package kinds is the union of every kind of source: what is configured, and how it is opened.
package kinds

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/builtin"
	"github.com/holdpoint/holdpoint/internal/source/local"
	"github.com/holdpoint/holdpoint/internal/source/mcpsource"
	"github.com/holdpoint/holdpoint/internal/source/openapi"
	"github.com/holdpoint/holdpoint/internal/source/registered"
)

// Spec says where a source's tools come from. Exactly one field is set.
// Credentials, at any depth, are in fields of type string or map[string]string that are tagged secret:"true".
type Spec struct {
	MCP     *mcpsource.Spec `json:"mcp,omitempty" doc:"An MCP server: a command to run, or an address to call."`
	OpenAPI *openapi.Spec   `json:"openapi,omitempty" doc:"An HTTP API, whose operations become tools."`
	Tools   registered.Spec `json:"tools,omitempty" doc:"Tools that are written here, each a request or a script."`
	Builtin *builtin.Spec   `json:"builtin,omitempty" doc:"Tools that come with Holdpoint."`
	Local   *local.Spec     `json:"local,omitempty" doc:"Tools that run in the agent's own process, once Holdpoint releases the call."`
}

// Kind returns the key of the field that is set, or nothing unless there is exactly one.
func (s *Spec) Kind() string {
	set := []bool{s.MCP != nil, s.OpenAPI != nil, len(s.Tools) > 0, s.Builtin != nil, s.Local != nil}
	first := slices.Index(set, true)
	if first < 0 || slices.Contains(set[first+1:], true) {
		return ""
	}
	return []string{"mcp", "openapi", "tools", "builtin", "local"}[first]
}

var errKind = errors.New("give exactly one of mcp, openapi, tools, builtin and local")

// Validate reports the first thing wrong with the spec, and calls no upstream. The error starts with the field and quotes no secret.
func (s *Spec) Validate() error {
	var err error
	switch s.Kind() {
	case "mcp":
		err = s.MCP.Validate()
	case "openapi":
		err = s.OpenAPI.Validate()
	case "tools":
		err = s.Tools.Validate()
	case "builtin":
		err = s.Builtin.Validate()
	case "local":
		err = s.Local.Validate()
	default:
		return errKind
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.Kind(), err)
	}
	return nil
}

// NeedsAdmin reports whether the source runs a command, touches the server's disk or lists private addresses.
func (s *Spec) NeedsAdmin() bool {
	return (s.MCP != nil && len(s.MCP.Command) > 0) ||
		(s.Builtin != nil && (s.Builtin.Kind == builtin.Files || len(s.Builtin.AllowPrivate) > 0))
}

// URLs returns every configured address that the source calls.
func (s *Spec) URLs() []string {
	switch {
	case s.MCP != nil && s.MCP.URL != "":
		return []string{s.MCP.URL}
	case s.OpenAPI != nil:
		return s.OpenAPI.URLs()
	default:
		return s.Tools.URLs()
	}
}

// Capability returns a built-in's row in the tier table, and nothing for any other source.
func (s *Spec) Capability() string {
	if s.Builtin == nil {
		return ""
	}
	return string(s.Builtin.Kind)
}

// Destination returns bytes that change when the address, command, credential, operation or script of a tool changes.
// It hashes an OpenAPI source's whole document, so keep it off the path of allowed calls.
// The bytes derive from secrets: put them into a keyed digest, and never show or store them.
func (s *Spec) Destination(tool string) []byte {
	bound := Spec{Builtin: s.Builtin}
	if s.Local != nil {
		bound.Local = new(local.Spec)
	}
	if s.MCP != nil {
		mcp := *s.MCP
		mcp.Timeout = ""
		bound.MCP = &mcp
	}
	if s.OpenAPI != nil {
		api := *s.OpenAPI
		api.File, api.Timeout = "", ""
		bound.OpenAPI = &api
	}
	for _, t := range s.Tools {
		if t.Name == tool {
			bound.Tools = registered.Spec{{HTTP: t.HTTP, Script: t.Script}}
		}
	}
	return bound.Fingerprint()
}

// Fingerprint returns bytes that change when anything in the spec changes. They derive from secrets, as Destination's do.
func (s *Spec) Fingerprint() []byte {
	hash := sha256.New()
	if err := json.MarshalWrite(hash, s, json.Deterministic(true)); err != nil {
		panic("a source's spec, which was read from JSON, cannot be written as JSON")
	}
	return hash.Sum(nil)
}

// Deps is what the built-ins need from the rest of Holdpoint.
type Deps struct {
	// Memories and Drafter may be nil for a source that is only listed.
	Memories builtin.Memories
	Drafter  builtin.Drafter
}

// Open returns the source that a spec describes. It does no I/O.
func Open(spec Spec, opts source.Options, deps Deps) (source.Source, error) {
	switch spec.Kind() {
	case "mcp":
		return mcpsource.Open(*spec.MCP, opts)
	case "openapi":
		return openapi.Open(*spec.OpenAPI, opts), nil
	case "tools":
		return registered.Open(spec.Tools, opts)
	case "builtin":
		return builtin.Open(*spec.Builtin, deps.Memories, deps.Drafter)
	case "local":
		return spec.Local, nil
	default:
		return nil, errKind
	}
}
