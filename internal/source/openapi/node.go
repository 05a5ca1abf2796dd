package openapi

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// node is a value of the document, with keys in order and numbers as they were written.
// Its methods take a nil or ill-typed node as empty, which is what makes a sloppy document readable.
type node struct {
	kind   jsontext.Kind // one of { [ " 0 t f n
	text   string
	items  []*node
	keys   []string
	fields map[string]*node
}

func newObject() *node { return &node{kind: '{', fields: map[string]*node{}} }

func (n *node) is(kind jsontext.Kind) bool { return n != nil && n.kind == kind }

func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	return n.fields[key]
}

func (n *node) set(key string, value *node) {
	if _, seen := n.fields[key]; !seen {
		n.keys = append(n.keys, key)
	}
	n.fields[key] = value
}

// without returns a copy of an object, less some keys.
func (n *node) without(keys ...string) *node {
	rest := newObject()
	for key, value := range n.members() {
		if !slices.Contains(keys, key) {
			rest.set(key, value)
		}
	}
	return rest
}

// str returns a scalar's text.
func (n *node) str() string {
	if n == nil {
		return ""
	}
	return n.text
}

func (n *node) isTrue() bool { return n.str() == "true" }

func (n *node) list() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

// strs returns the texts of a list, or of a scalar that stands for a list of one.
func (n *node) strs() []string {
	if n.is('"') {
		return []string{n.text}
	}
	var texts []string
	for _, item := range n.list() {
		texts = append(texts, item.str())
	}
	return texts
}

func (n *node) members() iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		if n == nil {
			return
		}
		for _, key := range n.keys {
			if !yield(key, n.fields[key]) {
				return
			}
		}
	}
}

func parse(text string) (*node, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		dec := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		if root, err := fromJSON(dec); err == nil {
			if _, err := dec.ReadToken(); errors.Is(err, io.EOF) {
				return root, nil
			}
		}
		// YAML reads what is nearly JSON, and otherwise names the line at fault.
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		return nil, fmt.Errorf("is neither JSON nor YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(root.Content) == 0 {
		return nil, nil
	}
	reader := yamlReader{anchors: map[*yaml.Node]*node{}}
	tree := reader.read(root.Content[0])
	if reader.merged > maxMerged {
		return nil, errors.New("merges too many keys")
	}
	return tree, nil
}

func fromJSON(dec *jsontext.Decoder) (*node, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{kind: token.Kind()}
	switch n.kind {
	case '{':
		n = newObject()
	case '[':
	case 'n':
		return n, nil
	default:
		n.text = token.String()
		return n, nil
	}
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		item, err := fromJSON(dec)
		if err != nil {
			return nil, err
		}
		if n.kind == '[' {
			n.items = append(n.items, item)
			continue
		}
		value, err := fromJSON(dec)
		if err != nil {
			return nil, err
		}
		n.set(item.text, value)
	}
	_, err = dec.ReadToken()
	return n, err
}

const maxMerged = 1 << 20

// yamlReader shares an anchor's node among its aliases, so the tree is no larger than the text.
type yamlReader struct {
	anchors map[*yaml.Node]*node
	merged  int
}

func (r *yamlReader) read(y *yaml.Node) *node {
	var n *node
	switch y.Kind {
	case yaml.AliasNode:
		// An alias inside its own anchor finds nothing yet, which keeps the tree free of cycles.
		if n = r.anchors[y.Alias]; n == nil {
			n = newObject()
		}
	case yaml.MappingNode:
		n = r.readMapping(y)
	case yaml.SequenceNode:
		n = &node{kind: '['}
		for _, item := range y.Content {
			n.items = append(n.items, r.read(item))
		}
	default:
		n = yamlScalar(y)
	}
	if y.Anchor != "" {
		r.anchors[y] = n
	}
	return n
}

func (r *yamlReader) readMapping(y *yaml.Node) *node {
	n := newObject()
	for i := 0; i+1 < len(y.Content) && r.merged <= maxMerged; i += 2 {
		key, value := y.Content[i], r.read(y.Content[i+1])
		if key.Tag != "!!merge" {
			n.set(key.Value, value)
			continue
		}
		for _, from := range append([]*node{value}, value.list()...) {
			for name, field := range from.members() {
				if r.merged++; r.merged > maxMerged {
					return n
				}
				if n.get(name) == nil {
					n.set(name, field)
				}
			}
		}
	}
	return n
}

func yamlScalar(y *yaml.Node) *node {
	switch y.Tag {
	case "!!null":
		return &node{kind: 'n'}
	case "!!bool":
		if strings.EqualFold(y.Value, "true") {
			return &node{kind: 't', text: "true"}
		}
		return &node{kind: 'f', text: "false"}
	case "!!int", "!!float":
		if isNumber(y.Value) {
			return &node{kind: '0', text: y.Value}
		}
		if whole, ok := new(big.Int).SetString(y.Value, 0); ok && strings.HasPrefix(y.Value, "0x") {
			return &node{kind: '0', text: whole.String()}
		}
	}
	return &node{kind: '"', text: y.Value}
}

func isNumber(text string) bool {
	value := jsontext.Value(text)
	return value.Kind() == '0' && value.IsValid()
}
