package openapi

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/source/httpcall"
)

// member is a field of an object, or an item of a list under its index.
type member struct {
	name  string
	value jsontext.Value
}

// membersOf returns the members of a valid object or list in order, and nothing for a scalar.
func membersOf(value jsontext.Value) []member {
	kind := value.Kind()
	if kind != '{' && kind != '[' {
		return nil
	}
	var members []member
	dec := jsontext.NewDecoder(bytes.NewBuffer(value)) // It reads a Buffer in place.
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		m := member{name: strconv.Itoa(len(members))}
		if kind == '{' {
			name, _ := dec.ReadValue()
			m.name = httpcall.Text(name)
		}
		if m.value, err = dec.ReadValue(); err == nil {
			end := int(dec.InputOffset())
			m.value = value[end-len(m.value) : end : end]
			members = append(members, m)
		}
	}
	return members
}

func isScalar(value jsontext.Value) bool { return value.Kind() != '{' && value.Kind() != '[' }

// pair is a name and a value of a query, form or cookie. Only the value is escaped.
type pair struct{ name, value string }

var delimiters = map[string]string{"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}

// parts returns the escaped pieces of a value: itself, its items, or its names and values joined by assign.
func (in *input) parts(value jsontext.Value, assign string, escape func(string) string) []string {
	if isJSON(in.mediaType) {
		return []string{escape(string(value))}
	}
	if isScalar(value) {
		return []string{escape(httpcall.Text(value))}
	}
	var parts []string
	for _, m := range membersOf(value) {
		text := escape(httpcall.Text(m.value))
		if value.Kind() == '{' {
			text = escape(m.name) + assign + text
		}
		parts = append(parts, text)
	}
	return parts
}

func (in *input) delimiter(escape func(string) string) string {
	return cmp.Or(escape(delimiters[in.style]), ",")
}

// expand writes a value for a path or a header, in the simple, label or matrix style.
func (in *input) expand(value jsontext.Value, escape func(string) string) string {
	prefix, assign, separator := "", ",", in.delimiter(escape)
	if in.explode {
		assign = "="
	}
	switch in.style {
	case "label":
		if prefix = "."; in.explode {
			separator = "."
		}
	case "matrix":
		if prefix = ";" + escape(in.name) + "="; in.explode {
			if value.Kind() == '{' {
				prefix = ";"
			}
			separator = prefix
		}
	}
	return prefix + strings.Join(in.parts(value, assign, escape), separator)
}

// pairs writes a value for a query, a form or a cookie.
func (in *input) pairs(value jsontext.Value, escape func(string) string) []pair {
	isObject := value.Kind() == '{'
	switch {
	case httpcall.Absent(value):
		return nil
	case isJSON(in.mediaType) || isScalar(value):
	case in.style == "deepObject":
		return deepPairs(nil, in.name, value, escape, 0)
	case in.style == "" && isObject:
		return []pair{{in.name, escape(string(value))}}
	case in.style == "" || in.explode:
		var pairs []pair
		for _, m := range membersOf(value) {
			if !isObject {
				m.name = in.name
			}
			if !httpcall.Absent(m.value) {
				pairs = append(pairs, pair{m.name, escape(httpcall.Text(m.value))})
			}
		}
		return pairs
	}
	delimiter := in.delimiter(escape)
	return []pair{{in.name, strings.Join(in.parts(value, delimiter, escape), delimiter)}}
}

// maxBrackets bounds a deep object's names. What lies deeper is written as JSON.
const maxBrackets = 16

func deepPairs(pairs []pair, name string, value jsontext.Value, escape func(string) string, depth int) []pair {
	if httpcall.Absent(value) {
		return pairs
	}
	if isScalar(value) || depth == maxBrackets {
		return append(pairs, pair{name, escape(httpcall.Text(value))})
	}
	for _, m := range membersOf(value) {
		pairs = deepPairs(pairs, name+"["+m.name+"]", m.value, escape, depth+1)
	}
	return pairs
}

// pairSet collects the pairs of one query or form. It keeps one argument from writing under another's name,
// where the API would read a value that no rule saw under that name.
type pairSet struct {
	owners map[string]string
	text   []string
}

func newPairSet(inputs []*input, place string) *pairSet {
	set := &pairSet{owners: map[string]string{}}
	for _, in := range inputs {
		if in.place == place {
			set.owners[in.name] = in.name
		}
	}
	return set
}

func (s *pairSet) add(in *input, value jsontext.Value) error {
	for _, p := range in.pairs(value, httpcall.Escape) {
		owner, owned := s.owners[p.name]
		if base, _, nested := strings.Cut(p.name, "["); nested && !owned {
			owner, owned = s.owners[base]
		}
		if owned && owner != in.name {
			return httpcall.BadArguments("an argument would be sent under the name of another, %s", owner)
		}
		s.text = append(s.text, httpcall.Escape(p.name)+"="+p.value)
	}
	return nil
}

func (s *pairSet) join(separator string) string { return strings.Join(s.text, separator) }
