package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on the JSON that policy reads.
const (
	MaxDepth  = 64
	MaxValues = 1 << 20
)

// The kinds of node, which are those of jsontext but for the last.
const (
	kindNull   = 'n'
	kindTrue   = 't'
	kindFalse  = 'f'
	kindString = '"'
	kindNumber = '0'
	kindObject = '{'
	kindArray  = '['

	// kindEmbedded is a string in a result that holds a JSON document, which is its only child.
	kindEmbedded = 'e'
)

// These read as the end of a sentence about the JSON, and quote none of it.
var (
	errSyntax    = errors.New("it is not valid JSON in UTF-8")
	errDuplicate = errors.New("an object has the same key twice")
	errDepth     = fmt.Errorf("it is nested more than %d levels deep", MaxDepth)
	errSize      = fmt.Errorf("it holds more than %d values", MaxValues)
	errNumber    = fmt.Errorf("a number has more than %d characters, or an exponent beyond that", maxDigits)
	errNotObject = errors.New("it is not a JSON object")
)

// node is a JSON value that remembers its bytes, so that whatever no rule touches is passed on as it came.
type node struct {
	kind jsontext.Kind

	// key is the node's name in its parent object.
	key string

	// raw is the node's JSON. Whoever changes a container's children, at any depth, clears it.
	raw  string
	kids []node
}

type parser struct {
	decoder jsontext.Decoder
	buffer  bytes.Buffer
	source  string
	stack   []node
	values  int
	lenient bool
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// parse reads JSON that can mean only one thing.
func parse(value []byte) (node, error) { return parseWith(value, false) }

// parseWith, when lenient, also takes the duplicate keys, broken UTF-8 and outsized numbers that a result may hold.
func parseWith(value []byte, lenient bool) (node, error) {
	p := parsers.Get().(*parser) //nolint:forcetypeassert // The pool holds nothing else.
	p.buffer, p.source, p.values, p.lenient = *bytes.NewBuffer(value), string(value), 0, lenient
	if lenient {
		p.decoder.Reset(&p.buffer, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	} else {
		p.decoder.Reset(&p.buffer)
	}
	root, err := p.value(0)
	if err != nil {
		return node{}, err
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return node{}, errSyntax
	}
	if len(value) <= 64<<10 { // A pooled parser keeps its last input alive.
		parsers.Put(p)
	}
	return root, nil
}

// parseObject reads arguments, for which nothing and null mean an empty object.
func parseObject(value []byte) (node, error) {
	if len(value) == 0 || string(value) == "null" {
		return node{kind: kindObject, raw: "{}"}, nil
	}
	root, err := parse(value)
	if err == nil && root.kind != kindObject {
		err = errNotObject
	}
	return root, err
}

func (p *parser) value(depth int) (node, error) {
	if p.values++; p.values > MaxValues {
		return node{}, errSize
	}
	n := node{kind: p.decoder.PeekKind()}
	var err error
	if !n.container() {
		if n.raw, err = p.scalar(); err == nil && n.kind == kindNumber && !p.lenient && !modest(n.raw) {
			err = errNumber
		}
		return n, err
	}
	if depth == MaxDepth {
		return n, errDepth
	}
	if _, err = p.decoder.ReadToken(); err != nil {
		return n, errSyntax
	}
	start, first := p.decoder.InputOffset()-1, len(p.stack)
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		var key string
		if n.kind == kindObject {
			if key, err = p.scalar(); err != nil {
				return n, err
			}
			key = unquote(key)
		}
		kid, err := p.value(depth + 1)
		if err != nil {
			return n, err
		}
		kid.key = key
		p.stack = append(p.stack, kid)
	}
	if _, err = p.decoder.ReadToken(); err != nil {
		return n, errSyntax
	}
	n.raw, n.kids = p.source[start:p.decoder.InputOffset()], slices.Clone(p.stack[first:])
	p.stack = p.stack[:first]
	return n, nil
}

func (p *parser) scalar() (string, error) {
	value, err := p.decoder.ReadValue()
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return "", errDuplicate
	case err != nil:
		return "", errSyntax
	}
	end := int(p.decoder.InputOffset())
	return p.source[end-len(value) : end], nil
}

func unquote(raw string) string {
	if !strings.Contains(raw, `\`) {
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // Its only error is for broken UTF-8, which it replaces.
	return string(text)
}

func quote(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // As in unquote.
	return out
}

func stringNode(key, text string) node {
	return node{kind: kindString, key: key, raw: string(quote(nil, text))}
}

func (n *node) container() bool { return n.kind == kindObject || n.kind == kindArray }

// text is a string's content, or another scalar's JSON.
func (n *node) text() string {
	if n.kind == kindString {
		return unquote(n.raw)
	}
	return n.raw
}

// get returns the member with exactly this key, or nil. The node may be nil.
func (n *node) get(key string) *node {
	if n == nil || n.kind != kindObject {
		return nil
	}
	for i := range n.kids {
		if n.kids[i].key == key {
			return &n.kids[i]
		}
	}
	return nil
}

// members indexes an object, for work that would otherwise be quadratic.
func (n *node) members() map[string]*node {
	members := make(map[string]*node, len(n.kids))
	for i := range n.kids {
		members[n.kids[i].key] = &n.kids[i]
	}
	return members
}

// become replaces the node's value with a copy of another's, and keeps its key.
func (n *node) become(value *node) {
	n.kind, n.raw, n.kids = value.kind, value.raw, make([]node, len(value.kids))
	for i := range value.kids {
		n.kids[i].key = value.kids[i].key
		n.kids[i].become(&value.kids[i])
	}
}

// filter visits the children, removes those for which keep is false, and notes any change in them.
// It must be the way by which changes below a node are made, unless the caller clears raw itself.
func (n *node) filter(keep func(index int, kid *node) bool) {
	kept := n.kids[:0]
	for i := range n.kids {
		kid := &n.kids[i]
		before := kid.raw
		stays := keep(i, kid)
		if !stays || kid.raw == "" || kid.raw != before {
			n.raw = ""
		}
		if stays {
			kept = append(kept, *kid)
		}
	}
	n.kids = kept
}

func (n *node) json() jsontext.Value { return n.appendTo(nil) }

func (n *node) appendTo(out []byte) []byte {
	switch {
	case n.raw != "":
		return append(out, n.raw...)
	case n.kind == kindEmbedded:
		return quote(out, string(n.kids[0].json()))
	}
	out = append(out, byte(n.kind))
	for i := range n.kids {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == kindObject {
			out = append(quote(out, n.kids[i].key), ':')
		}
		out = n.kids[i].appendTo(out)
	}
	if n.kind == kindObject {
		return append(out, '}')
	}
	return append(out, ']')
}
