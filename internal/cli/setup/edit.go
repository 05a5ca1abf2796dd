package setup

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

// member returns the last value of that name, which is the one that the clients read, or nil.
func member(object *hujson.Object, name string) *hujson.Value {
	for i := len(object.Members) - 1; i >= 0; i-- {
		if nameOf(object.Members[i]) == name {
			return &object.Members[i].Value
		}
	}
	return nil
}

func nameOf(m hujson.ObjectMember) string {
	name, _ := m.Name.Value.(hujson.Literal)
	return name.String()
}

// decode reads as much of a value as has the expected shape. The rest is not ours to judge.
func decode[T any](value *hujson.Value) T {
	plain := value.Clone()
	plain.Standardize()
	return unmarshal[T](plain.Pack())
}

func unmarshal[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value, mcpwire.Lenient)
	return value
}

// compact encodes one of this package's own types, which cannot fail.
func compact[T any](value T) string {
	text, _ := json.Marshal(value, mcpwire.Lenient)
	return string(text)
}

func (s *settings) object(name string) (*hujson.Object, error) {
	return child(s, s.top, name, new(hujson.Object), 1)
}

// child returns the object or list of that name. One that is absent or null becomes empty.
func child[T hujson.ValueTrimmed](s *settings, parent *hujson.Object, name string, empty T, depth int) (T, error) {
	if member(parent, name) == nil {
		s.add(parent, name, nil, depth)
	}
	value := member(parent, name)
	if value.Value.Kind() == 'n' {
		value.Value = empty
	}
	found, ok := value.Value.(T)
	if !ok {
		return found, fmt.Errorf("%s: %q has the wrong type", s.path, name)
	}
	return found, nil
}

func (s *settings) line(depth int) string { return s.newline + strings.Repeat(s.indent, depth) }

// format lays a value out as the file does at that depth.
func (s *settings) format(value any, depth int) hujson.ValueTrimmed {
	text := jsontext.Value(compact(value))
	_ = text.Indent(jsontext.WithIndent(s.indent))
	parsed, _ := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(s.line(depth))))
	return parsed.Value
}

// open makes room for a last item, after the comments that end an object or a list. It returns what goes before the item.
func (s *settings) open(end *hujson.Extra, depth int) hujson.Extra {
	before := slices.Concat(comments(*end), hujson.Extra(s.line(depth)))
	*end = hujson.Extra(s.line(depth - 1))
	return before
}

func comments(extra hujson.Extra) hujson.Extra { return bytes.TrimRight(extra, " \t\r\n") }

func (s *settings) add(object *hujson.Object, name string, value any, depth int) {
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: s.open(&object.AfterExtra, depth), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: s.format(value, depth)},
	})
}

func (s *settings) push(list *hujson.Array, value any, depth int) {
	list.Elements = append(list.Elements, hujson.Value{BeforeExtra: s.open(&list.AfterExtra, depth), Value: s.format(value, depth)})
}

// removeServer keeps the comments around the server, which may be about its neighbours.
func (s *settings) removeServer(servers *hujson.Object, name string) {
	s.changes = append(s.changes, "- "+serversKey+"."+name)
	for i, m := range slices.Backward(servers.Members) {
		if nameOf(m) != name {
			continue
		}
		next := &servers.AfterExtra
		if i+1 < len(servers.Members) {
			next = &servers.Members[i+1].Name.BeforeExtra
		}
		for _, extra := range []hujson.Extra{m.Value.AfterExtra, m.Name.BeforeExtra} {
			if kept := comments(extra); len(kept) > 0 {
				*next = slices.Concat(kept, hujson.Extra(s.line(2)), bytes.TrimLeft(*next, " \t\r\n"))
			}
		}
		servers.Members = slices.Delete(servers.Members, i, i+1)
	}
	// Anything after the last value would be written with a trailing comma, which strict JSON forbids.
	if n := len(servers.Members); n > 0 {
		last := &servers.Members[n-1].Value
		servers.AfterExtra, last.AfterExtra = slices.Concat(last.AfterExtra, servers.AfterExtra), nil
	}
}
