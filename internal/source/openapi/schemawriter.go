package openapi

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxDepth = 100

	// maxSchema bounds one tool's schema, and maxSchemas all of a document's.
	maxSchema  = 1 << 20
	maxSchemas = 128 << 20
)

var (
	errTooLarge  = errors.New("its schema is too large or too deeply nested")
	errRecursive = errors.New("its schema refers to itself")
)

// schemaWriter writes each tool's schema so that it stands alone, in a size that does not depend on how much is shared.
//
// A small schema is written out in full, which models read best. One that is large or recursive keeps its
// references under $defs, nearest first; past the budget, a definition accepts any value.
type schemaWriter struct {
	doc      *document
	budget   int
	written  int
	patterns map[string]bool

	out    []byte
	limit  int
	err    error
	frames [][]string // the keywords written so far in each open schema

	inline bool
	open   []*node // the references being written out
	defs   []*node
	index  map[*node]int
}

// newSchemaWriter halves each tool's budget as the operations double, down to a floor.
func newSchemaWriter(doc *document, operations int) *schemaWriter {
	budget := 64 << 10
	for budget > 2<<10 && budget*operations > 32<<20 {
		budget /= 2
	}
	return &schemaWriter{doc: doc, budget: budget, patterns: map[string]bool{}}
}

// inputSchema returns the schema of an operation's arguments.
func (w *schemaWriter) inputSchema(op *operation) (jsontext.Value, error) {
	if w.written > maxSchemas {
		return nil, fmt.Errorf("the document's schemas come to over %d MiB", maxSchemas>>20)
	}
	w.write(op, true, w.budget/2)
	if errors.Is(w.err, errTooLarge) || errors.Is(w.err, errRecursive) {
		w.write(op, false, maxSchema)
	}
	if w.err != nil {
		return nil, w.err
	}
	return slices.Clone(w.out), nil
}

func (w *schemaWriter) write(op *operation, inline bool, limit int) {
	w.out, w.err, w.inline, w.limit = w.out[:0], nil, inline, limit
	w.defs, w.index = nil, map[*node]int{}

	w.raw(`{"type":"object","properties":{`)
	var required []string
	for _, in := range op.inputs {
		w.key(in.argument).argument(in)
		if in.required {
			required = append(required, in.argument)
		}
	}
	w.raw("}")
	if len(required) > 0 {
		w.key("required").strings(required)
	}
	w.dependencies(op)
	if !op.takesMore {
		w.key("additionalProperties").raw("false")
	}
	w.definitions()
	w.raw("}")
	w.written += len(w.out)
}

// dependencies says that an optional body, once begun, needs its required fields.
func (w *schemaWriter) dependencies(op *operation) {
	if len(op.neededTogether) == 0 {
		return
	}
	w.key("dependentRequired").raw("{")
	for _, in := range op.inputs {
		if in.place == inField {
			w.key(in.argument).strings(op.neededTogether)
		}
	}
	w.raw("}")
}

const fileSchema = `"type":["string","object"],"properties":{"filename":{"type":"string"},"content_type":{"type":"string"},` +
	`"text":{"type":"string"},"base64":{"type":"string"}},"additionalProperties":false`

func (w *schemaWriter) argument(in *input) {
	const fileHint = "A file: its text, or an object with text or base64."
	switch {
	case in.file && in.many:
		w.raw(`{"type":"array","items":{` + fileSchema + `}`).key("description").string(joinText(in.description, fileHint)).raw("}")
	case in.file:
		w.raw(`{` + fileSchema).key("description").string(joinText(in.description, fileHint)).raw("}")
	default:
		w.schema(described(in.schema, in.description))
	}
}

// described returns a schema under another description.
func described(schema *node, description string) *node {
	if description == "" {
		return schema
	}
	n := schema.without("description")
	n.set("description", &node{kind: '"', text: description})
	return n
}

func (w *schemaWriter) reference(n *node, ref string) {
	target, err := w.doc.deref(n)
	description := n.get("description").str()
	switch {
	case err != nil:
		w.fail(err)
	case !w.inline:
		if _, seen := w.index[target]; !seen {
			w.index[target] = len(w.defs)
			w.defs = append(w.defs, target)
		}
		w.raw(fmt.Sprintf(`{"$ref":"#/$defs/s%d"`, w.index[target]))
		if description != "" {
			w.key("description").string(description)
		}
		w.raw("}")
	case slices.Contains(w.open, target):
		w.fail(fmt.Errorf("%w: %s", errRecursive, ref))
	default:
		w.open = append(w.open, target)
		w.schema(described(target, description))
		w.open = w.open[:len(w.open)-1]
	}
}

func (w *schemaWriter) definitions() {
	if len(w.defs) == 0 {
		return
	}
	w.key("$defs").raw("{")
	end := len(w.out) + w.budget
	// Writing a definition may add others to the list.
	for i := 0; i < len(w.defs) && w.err == nil; i++ {
		w.key(fmt.Sprintf("s%d", i))
		if len(w.out) > end {
			w.raw("{}")
			continue
		}
		w.schema(w.defs[i])
	}
	w.raw("}")
}

func (w *schemaWriter) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// enter opens a nested value, unless writing has failed or gone too far.
func (w *schemaWriter) enter() bool {
	if len(w.frames) > maxDepth || len(w.out) > w.limit {
		w.fail(errTooLarge)
	}
	if w.err != nil {
		return false
	}
	w.frames = append(w.frames, nil)
	return true
}

func (w *schemaWriter) leave() { w.frames = w.frames[:len(w.frames)-1] }

// has reports whether the open schema has a keyword already.
func (w *schemaWriter) has(key string) bool { return slices.Contains(w.frames[len(w.frames)-1], key) }

func (w *schemaWriter) raw(text string) *schemaWriter {
	if len(w.out) > w.limit {
		w.fail(errTooLarge)
		return w
	}
	w.out = append(w.out, text...)
	return w
}

func (w *schemaWriter) comma() *schemaWriter {
	if last := w.out[len(w.out)-1]; last == '{' || last == '[' {
		return w
	}
	return w.raw(",")
}

func (w *schemaWriter) key(name string) *schemaWriter {
	if top := len(w.frames) - 1; top >= 0 {
		w.frames[top] = append(w.frames[top], name)
	}
	return w.comma().string(name).raw(":")
}

func (w *schemaWriter) string(text string) *schemaWriter {
	if len(w.out) <= w.limit {
		w.out, _ = jsontext.AppendQuote(w.out, text) // Invalid UTF-8 is replaced.
	}
	return w
}

func (w *schemaWriter) strings(texts []string) {
	w.raw("[")
	for _, text := range texts {
		w.comma().string(text)
	}
	w.raw("]")
}

func (w *schemaWriter) literal(n *node) {
	if !w.enter() {
		return
	}
	defer w.leave()

	switch n.kind {
	case '{':
		w.raw("{")
		for key, value := range n.members() {
			w.key(key).literal(value)
		}
		w.raw("}")
	case '[':
		w.raw("[")
		for _, item := range n.items {
			w.comma().literal(item)
		}
		w.raw("]")
	case '"':
		w.string(n.text)
	case 'n':
		w.raw("null")
	default:
		w.raw(n.text)
	}
}
