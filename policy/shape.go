package policy

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// What stands in a result for the parts that rules took out.
const (
	RedactedMark = "[redacted]"
	WithheldMark = "[withheld by a rule]"
)

// maxEmbedding is how many times over JSON may be wrapped in strings.
const maxEmbedding = 8

// Shape is what the matching rules do to a result. It is safe for concurrent use, and nil does nothing.
type Shape struct {
	redact, drop []path

	// picks are applied one after another, so a later one can only narrow an earlier one.
	picks    [][]path
	truncate int
}

func (s *Shape) add(a *action) {
	switch a.verb {
	case verbRedact:
		s.redact = append(s.redact, a.paths...)
	case verbDrop:
		s.drop = append(s.drop, a.paths...)
	case verbPick:
		s.picks = append(s.picks, a.paths)
	default:
		if s.truncate == 0 || a.Truncate < s.truncate {
			s.truncate = a.Truncate
		}
	}
}

// Apply reshapes an MCP tool result: its structured content, text, embedded resources and _meta, and any JSON that
// their strings hold. On an error the result must be withheld.
func (s *Shape) Apply(result jsontext.Value) (jsontext.Value, error) {
	if s == nil {
		return result, nil
	}
	root, err := parseWith(result, true)
	if err == nil && root.kind != kindObject {
		err = errNotObject
	}
	if err == nil && len(s.redact)+len(s.drop)+len(s.picks) > 0 {
		err = s.filter(&root)
	}
	if err != nil {
		return nil, unreadable("result", err)
	}
	if s.truncate > 0 {
		truncate(&root, s.truncate)
	}
	return root.json(), nil
}

// shaper is one application of a Shape.
type shaper struct {
	*Shape

	// fields are the folded names of what is redacted or dropped.
	fields []string

	// redacted and dropped are the values that were taken out.
	redacted, dropped []string
	err               error
}

// filter applies redact, drop and pick. Every copy is cut by path first, because a value taken out of one copy
// must be looked for in all the others.
func (s *Shape) filter(result *node) error {
	w := &shaper{Shape: s}
	for _, p := range slices.Concat(s.redact, s.drop) {
		w.fields = append(w.fields, p.field())
	}
	failed := result.get("isError") != nil && result.get("isError").kind == kindTrue
	eachPart(result, func(part *node, role role) bool {
		if role == roleBinary {
			return w.open(part)
		}
		w.embed(part, 0)
		// An error body and _meta wrap the data in ways that a rule's author cannot know.
		w.remove(part, role == roleData, failed || role == roleExtra)
		return true
	})
	mentions := sync.OnceValue(func() *mentions { return newMentions(w.fields, slices.Concat(w.redacted, w.dropped)) })
	eachPart(result, func(part *node, role role) bool {
		switch {
		case role == roleLabel:
			return true
		case role == roleExtra:
			return len(s.picks) == 0
		case part.container() || part.kind == kindEmbedded:
			w.pick(part, role == roleData)
			return true
		case len(s.picks) > 0:
			return false
		case role == roleBinary:
			return !mentions().in(decoded(part))
		case mentions().in(part.text()):
			w.redacted = append(w.redacted, part.text()) // Its twin may be a string in the structured content.
			return false
		}
		return true
	})
	scrubber := replacerOf(w.redacted, RedactedMark)
	eachPart(result, func(part *node, role role) bool {
		switch {
		case role != roleBinary:
			scrub(part, scrubber)
		case part.kind == kindEmbedded:
			scrub(part, scrubber)
			*part = stringNode(part.key, base64.StdEncoding.EncodeToString(part.kids[0].json()))
		}
		return true
	})
	return w.err
}

func decoded(part *node) string {
	data, _ := base64.StdEncoding.DecodeString(part.text()) // open has removed what does not decode.
	return string(data)
}

// open treats a base64 part that holds JSON as that JSON, until filter encodes it again.
func (w *shaper) open(part *node) bool {
	data, err := base64.StdEncoding.DecodeString(part.text())
	if err == nil && w.embedText(part, string(data), 0) {
		w.remove(part, false, false)
	}
	return err == nil
}

// embed turns each string that holds a JSON object or list into a node with that document below it.
func (w *shaper) embed(n *node, depth int) {
	if n.kind == kindString {
		w.embedText(n, n.text(), depth)
		return
	}
	for i := range n.kids {
		w.embed(&n.kids[i], depth)
	}
}

func (w *shaper) embedText(n *node, text string, depth int) bool {
	if text = strings.TrimLeft(text, "\ufeff \t\r\n"); !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return false
	}
	document, err := parseWith([]byte(text), true)
	switch {
	case errors.Is(err, errSyntax):
		return false
	case err != nil:
		w.err = err
		return false
	case depth == maxEmbedding:
		w.err = errDepth
		return false
	}
	w.embed(&document, depth+1)
	n.kind, n.kids = kindEmbedded, []node{document}
	return true
}
