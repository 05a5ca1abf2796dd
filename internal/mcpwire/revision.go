package mcpwire

import (
	"encoding/base64"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/version"
)

const (
	// Sessionless is the first revision without initialize and sessions, and the newest that Holdpoint speaks.
	Sessionless = "2026-07-28"

	// LastWithSessions is the newest revision that starts with initialize.
	LastWithSessions = "2025-11-25"
)

// Revisions lists the revisions that Holdpoint speaks, newest first.
var Revisions = []string{Sessionless, LastWithSessions, "2025-06-18", "2025-03-26", "2024-11-05"}

// The headers of streamable HTTP, in canonical form.
const (
	HeaderRevision = "Mcp-Protocol-Version"
	HeaderSession  = "Mcp-Session-Id"
	HeaderMethod   = "Mcp-Method"
	HeaderName     = "Mcp-Name"
)

// Implementation is how Holdpoint names itself to clients and servers.
var Implementation = JSON(map[string]string{"name": "holdpoint", "title": "Holdpoint", "version": version.Name})

// Subject holds the params that say what a request is about.
type Subject struct {
	Name   string `json:"name"`
	URI    string `json:"uri"`
	TaskID string `json:"taskId"`
}

// For returns what the Mcp-Name header must say for a method, or nothing when the method takes no such header.
func (s Subject) For(method string) string {
	switch method {
	case "tools/call", "prompts/get":
		return s.Name
	case "resources/read":
		return s.URI
	case "tasks/get", "tasks/update", "tasks/cancel":
		return s.TaskID
	}
	return ""
}

// NameOf is Subject.For on raw params. Params that cannot be read name nothing.
func NameOf(method string, params jsontext.Value) string {
	var s Subject
	if json.Unmarshal(params, &s, Lenient) != nil {
		return ""
	}
	return s.For(method)
}

const base64Open, base64Close = "=?base64?", "?="

// HeaderValue returns text in the form that an Mcp-Name or Mcp-Param header can carry.
func HeaderValue(text string) string {
	plain := strings.TrimSpace(text) == text && !strings.HasPrefix(text, base64Open) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if plain {
		return text
	}
	return base64Open + base64.StdEncoding.EncodeToString([]byte(text)) + base64Close
}
