// Package schemaform turns a JSON Schema into an HTML form, and the posted form into JSON.
//
// Numbers keep their digits in both directions. The form only puts values into the types that the schema
// names; whoever takes the JSON still validates it.
package schemaform

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
)

// Member is a key and its value, or an item of a list.
type Member struct {
	Key   string
	Value jsontext.Value
}

// Members returns an object's members or a list's items, in their order. Any other value has none.
func Members(container jsontext.Value) (members []Member) {
	kind := container.Kind()
	if kind != '{' && kind != '[' {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(container))
	_, err := decoder.ReadToken()
	for err == nil {
		var member Member
		if kind == '{' && json.UnmarshalDecode(decoder, &member.Key) != nil {
			break
		}
		if member.Value, err = decoder.ReadValue(); err == nil {
			member.Value = member.Value.Clone()
			members = append(members, member)
		}
	}
	return members
}

// Text returns a string's own text, and any other value as indented JSON.
func Text(value jsontext.Value) string {
	var text string
	if value.Kind() == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	return ui.Indent(value)
}

// Schema is the part of a JSON Schema that words a field. What it cannot read, it leaves empty.
type Schema struct {
	Title, Description string

	// Type is empty unless the schema allows one type, or one and null.
	Type     string
	Default  jsontext.Value
	Choices  []Choice
	Required []string

	names      []string
	properties map[string]jsontext.Value
	items      jsontext.Value
}

// Choice is one of the values that a schema lists.
type Choice struct {
	Value jsontext.Value
	Label string
}

// Parse reads a schema. Nothing at all is a schema that says nothing.
func Parse(schema jsontext.Value) *Schema {
	keywords := byKey(schema)
	s := &Schema{
		Title: Text(keywords["title"]), Description: Text(keywords["description"]), Default: keywords["default"],
		Required: texts(keywords["required"]), properties: map[string]jsontext.Value{}, items: keywords["items"],
	}
	types := texts(keywords["type"])
	if keywords["type"].Kind() == '"' {
		types = []string{Text(keywords["type"])}
	}
	if types = slices.DeleteFunc(types, func(name string) bool { return name == "null" }); len(types) == 1 {
		s.Type = types[0]
	}
	for _, property := range Members(keywords["properties"]) {
		s.names, s.properties[property.Key] = append(s.names, property.Key), property.Value
	}
	for _, item := range Members(keywords["enum"]) {
		s.Choices = append(s.Choices, Choice{item.Value, Text(item.Value)})
	}
	for _, item := range Members(keywords["oneOf"]) {
		if option := byKey(item.Value); option["const"] != nil {
			s.Choices = append(s.Choices, Choice{option["const"], cmp.Or(Text(option["title"]), Text(option["const"]))})
		}
	}
	return s
}

// Property returns the schema of an object's member.
func (s *Schema) Property(key string) *Schema { return Parse(s.properties[key]) }

// Items returns the schema of a list's items.
func (s *Schema) Items() *Schema { return Parse(s.items) }

// Label returns the schema's title, or else the key in words.
func (s *Schema) Label(key string) string { return cmp.Or(s.Title, ui.Words(key)) }

func byKey(object jsontext.Value) map[string]jsontext.Value {
	values := map[string]jsontext.Value{}
	for _, member := range Members(object) {
		values[member.Key] = member.Value
	}
	return values
}

func texts(list jsontext.Value) (all []string) {
	for _, item := range Members(list) {
		all = append(all, Text(item.Value))
	}
	return all
}
