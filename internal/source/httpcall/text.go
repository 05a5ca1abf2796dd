package httpcall

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/policy"
)

// Text returns a string's own characters, and any other value as the JSON that it is, so numbers keep their digits.
func Text(value jsontext.Value) string {
	if value.Kind() != '"' {
		return string(value)
	}
	text, _ := jsontext.AppendUnquote(nil, value) // The value came from a decoder, which has checked it.
	return string(text)
}

// Absent reports whether an argument is missing or null.
func Absent(value jsontext.Value) bool { return len(value) == 0 || value.Kind() == 'n' }

// Escape percent-encodes all but the unreserved characters, so the text is inert anywhere in a URL or form.
func Escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// EscapeLiteral makes the fixed part of a path valid. Were any of it not, net/url would
// encode the whole path afresh, and an escaped slash in an argument would become a real one.
func EscapeLiteral(text string) string {
	u := url.URL{Path: text, RawPath: text}
	if unescaped, err := url.PathUnescape(text); err == nil {
		u.Path = unescaped
	}
	return u.EscapedPath()
}

// Verbatim is the escape for a place that needs none.
func Verbatim(text string) string { return text }

// JoinQuery joins two encoded queries, either of which may be empty.
func JoinQuery(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "&" + b
}

// CheckSegment refuses a filled-in path segment that servers collapse, however it is escaped, since it would reach another path.
func CheckSegment(segment string) error {
	if segment == "" || segment == "." || segment == ".." {
		return BadArguments(`an argument in the path cannot be empty, "." or ".."`)
	}
	return nil
}

// Methods lists the methods that a template or an argument may name.
var Methods = []string{"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"}

// Behaviour returns what an HTTP method does to the world.
func Behaviour(method string) policy.Behaviour {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		return policy.BehaviourRead
	case http.MethodDelete:
		return policy.BehaviourDelete
	default:
		return policy.BehaviourWrite
	}
}
