package config

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	// maxExpanded bounds what aliases may multiply a file to, counting nodeCost bytes for each value.
	maxExpanded = 4 * MaxFileSize
	nodeCost    = 16
	maxDepth    = 100
)

var (
	standardTags = []string{tagString, tagNull, "!!int", "!!float", "!!bool", "!!timestamp", "!!map", "!!seq", "!!merge"}
	booleans     = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
)

// decoder fills Go values from a tree, by their json tags. It goes on after a problem, so that all are found.
type decoder struct {
	text     string
	runes    [][]rune
	lines    map[string]int
	problems []fault.Detail
	expanded int
	depth    int
}

func (d *decoder) fail(node *yaml.Node, path, format string, args ...any) {
	if len(d.problems) < maxDetails {
		d.problems = append(d.problems, fault.Detail{Line: node.Line, Field: path, Message: fmt.Sprintf(format, args...)})
	}
}

// enter calls read with the node that an alias stands for, unless the node cannot be read.
func (d *decoder) enter(node *yaml.Node, path string, read func(*yaml.Node)) {
	if d.expanded > maxExpanded {
		return
	}
	if node.Alias != nil {
		node = node.Alias
	}
	d.depth++
	d.expanded += nodeCost + len(node.Value)
	switch {
	case d.depth > maxDepth || d.expanded > maxExpanded:
		d.expanded = maxExpanded + 1
		d.fail(node, path, "is nested more than %d deep, or its aliases make the file too large", maxDepth)
	case !slices.Contains(standardTags, node.ShortTag()) || d.lostNegation(node):
		d.fail(node, path, "a value that starts with ! needs quotes")
	default:
		read(node)
	}
	d.depth--
}

// lostNegation reports whether YAML took the ! of a condition such as "! args.safe" for a tag, and dropped it.
func (d *decoder) lostNegation(node *yaml.Node) bool {
	if node.Kind != yaml.ScalarNode || node.Style&yaml.TaggedStyle != 0 || node.Column == 0 {
		return false
	}
	if d.runes == nil {
		for line := range strings.Lines(d.text) {
			d.runes = append(d.runes, []rune(line))
		}
	}
	return node.Line <= len(d.runes) && node.Column <= len(d.runes[node.Line-1]) && d.runes[node.Line-1][node.Column-1] == '!'
}

// members calls visit for each key of a mapping, and then for those that it merges in with <<.
func (d *decoder) members(node *yaml.Node, path string, seen map[string]*yaml.Node, visit func(key, value *yaml.Node)) {
	if node.Kind != yaml.MappingNode {
		d.fail(node, path, "must be a mapping of names to values")
		return
	}
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		d.enter(pair[0], path, func(key *yaml.Node) {
			switch {
			case key.Kind != yaml.ScalarNode:
				d.fail(key, path, "a name must be text; a value that starts with { needs quotes")
			case key.ShortTag() == "!!merge" && pair[1].Kind == yaml.SequenceNode:
				merged = append(merged, pair[1].Content...)
			case key.ShortTag() == "!!merge":
				merged = append(merged, pair[1])
			case seen[key.Value] == node:
				d.fail(key, path, "%s is given twice", quote(key.Value))
			case seen[key.Value] == nil:
				seen[key.Value] = node
				visit(key, pair[1])
			}
		})
	}
	for _, other := range merged {
		d.enter(other, path, func(other *yaml.Node) { d.members(other, path, seen, visit) })
	}
}

func (d *decoder) value(node *yaml.Node, path string, into reflect.Value) {
	if raw, ok := into.Addr().Interface().(*jsontext.Value); ok {
		*raw = d.appendJSON(nil, node, path)
		return
	}
	d.enter(node, path, func(node *yaml.Node) {
		if node.ShortTag() != tagNull {
			d.fill(node, path, into)
		} else if hold, ok := into.Addr().Interface().(**policy.Hold); ok {
			*hold = &policy.Hold{} // A bare "hold:" holds.
		}
	})
}

func (d *decoder) fill(node *yaml.Node, path string, into reflect.Value) {
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.fill(node, path, into.Elem())
	case reflect.Struct:
		d.fillStruct(node, path, into)
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		d.members(node, path, map[string]*yaml.Node{}, func(key, value *yaml.Node) {
			element := reflect.New(into.Type().Elem()).Elem()
			d.lines[child(path, key.Value)] = key.Line
			d.value(value, child(path, key.Value), element)
			into.SetMapIndex(reflect.ValueOf(key.Value).Convert(into.Type().Key()), element)
		})
	case reflect.Slice:
		d.fillSlice(node, path, into)
	default:
		if message := fillScalar(node, into); message != "" {
			d.fail(node, path, "%s", message)
		}
	}
}

func (d *decoder) fillStruct(node *yaml.Node, path string, into reflect.Value) {
	fields := fieldsOf(into.Type())
	d.members(node, path, map[string]*yaml.Node{}, func(key, value *yaml.Node) {
		if at := slices.IndexFunc(fields, func(f field) bool { return f.name == key.Value }); at >= 0 {
			d.lines[child(path, key.Value)] = key.Line
			d.field(fields[at], key, value, child(path, key.Value), into.FieldByIndex(fields[at].Index))
			return
		}
		what := "field"
		if into.Type() == reflect.TypeFor[policy.Action]() {
			what = "action"
		}
		d.fail(key, path, "unknown %s %s%s", what, quote(key.Value), suggest(key.Value, names(fields)))
	})
}

// field refuses a value that would be stored as if it had been left out, which is not what its author meant:
// a blank where a restriction goes, as when a template's variable is not set, or a 0 that would mean the default.
func (d *decoder) field(f field, key, value *yaml.Node, path string, into reflect.Value) {
	node := cmp.Or(value.Alias, value)
	blank := node.Kind == yaml.ScalarNode && (node.ShortTag() == tagNull || strings.TrimSpace(node.Value) == "")
	if blank && f.Tag.Get("restricts") != "" {
		d.fail(key, path, "is blank; give it a value, or leave it out")
		return
	}
	before := len(d.problems)
	d.value(value, path, into)
	if !blank && len(d.problems) == before && into.CanInt() && into.IsZero() && f.Tag.Get("zero") == "" {
		d.fail(key, path, "must be more than 0; give a larger value, or leave it out")
	}
}

func (d *decoder) fillSlice(node *yaml.Node, path string, into reflect.Value) {
	// Only here can it be told from a list that was left out, which lets more people decide, not fewer.
	if node.Kind == yaml.SequenceNode && len(node.Content) == 0 && strings.HasSuffix(path, ".approvers") {
		d.fail(node, path, "the list is empty; name the approvers, or leave it out to let the owner, an admin or the requester decide")
	}
	if node.Kind != yaml.SequenceNode {
		d.fail(node, path, "must be a list, such as [a, b]")
		return
	}
	for i, entry := range node.Content {
		element := reflect.New(into.Type().Elem()).Elem()
		if element.Kind() == reflect.Pointer {
			element.Set(reflect.New(element.Type().Elem()))
		}
		d.lines[index(path, i)] = entry.Line
		if entry.ShortTag() == tagNull {
			d.fail(entry, index(path, i), "is empty")
		} else {
			d.value(entry, index(path, i), reflect.Indirect(element))
		}
		into.Set(reflect.Append(into, element))
		if d.expanded > maxExpanded {
			return
		}
	}
}

// fillScalar returns why the node does not fit, if it does not.
func fillScalar(node *yaml.Node, into reflect.Value) string {
	if node.Kind != yaml.ScalarNode {
		return "must be a single value, not a list or a mapping"
	}
	if text, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := text.UnmarshalText([]byte(node.Value)); err != nil {
			return err.Error()
		}
		return ""
	}
	switch {
	case into.Kind() == reflect.Bool:
		value, ok := booleans[strings.ToLower(node.Value)]
		if !ok {
			return "must be true or false"
		}
		into.SetBool(value)
	case into.CanInt():
		value, err := strconv.ParseInt(node.Value, 10, into.Type().Bits())
		if err != nil {
			return "must be a whole number, in digits only"
		}
		into.SetInt(value)
	case into.CanFloat():
		value, err := strconv.ParseFloat(node.Value, 64)
		if err != nil || !jsonNumber.MatchString(node.Value) {
			return "must be a number"
		}
		into.SetFloat(value)
	default:
		into.SetString(node.Value)
	}
	return ""
}

// appendJSON writes a free-form value, with its numbers as they were written.
func (d *decoder) appendJSON(out []byte, node *yaml.Node, path string) []byte {
	separate := func() {
		if len(out) > 0 && !strings.ContainsRune("[{", rune(out[len(out)-1])) {
			out = append(out, ',')
		}
	}
	d.enter(node, path, func(node *yaml.Node) {
		switch tag := node.ShortTag(); {
		case node.Kind == yaml.MappingNode:
			out = append(out, '{')
			d.members(node, path, map[string]*yaml.Node{}, func(key, value *yaml.Node) {
				separate()
				out, _ = jsontext.AppendQuote(out, key.Value)
				out = d.appendJSON(append(out, ':'), value, path)
			})
			out = append(out, '}')
		case node.Kind == yaml.SequenceNode:
			out = append(out, '[')
			for _, entry := range node.Content {
				separate()
				out = d.appendJSON(out, entry, path)
			}
			out = append(out, ']')
		case node.Style == 0 && jsonNumber.MatchString(node.Value):
			out = append(out, node.Value...)
		case tag == tagNull:
			out = append(out, "null"...)
		case tag == "!!bool":
			out = strconv.AppendBool(out, strings.EqualFold(node.Value, "true"))
		case tag == "!!int" || tag == "!!float":
			// 007 may be octal, decimal or an id.
			d.fail(node, path, "write a number in plain digits, such as 7 or 0.5, or quote it to make it text")
			out = append(out, "null"...)
		default:
			out, _ = jsontext.AppendQuote(out, node.Value)
		}
	})
	return out
}
