package policy

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// formFor returns the JSON Schema of a form with one required field for each path, typed as the tool types it.
func formFor(missing []path, schema *Schema) jsontext.Value {
	properties := node{kind: kindObject, key: "properties"}
	required := node{kind: kindArray, key: "required"}
	for _, p := range missing {
		if properties.get(p.String()) == nil {
			properties.kids = append(properties.kids, schema.field(p))
			required.kids = append(required.kids, stringNode("", p.String()))
		}
	}
	form := node{kind: kindObject, kids: []node{stringNode("type", "object"), properties, required}}
	return form.json()
}

// field describes one argument with the keywords that stand alone, outside the schema that they came from.
func (s *Schema) field(p path) node {
	field := node{kind: kindObject, key: p.String()}
	var declared *node
	if s != nil {
		declared = &s.document
	}
	for _, step := range p {
		declared = declared.get("properties").get(step)
	}
	if declared == nil {
		field.kids = []node{stringNode("type", "string")}
	}
	for _, keyword := range []string{"type", "title", "description", "enum", "minimum", "maximum", "minLength", "maxLength"} {
		if value := declared.get(keyword); value != nil {
			field.kids = append(field.kids, *value)
		}
	}
	return field
}

// FillForm puts a form's values into the call's original arguments. form is [Pause.Form]; values must fit it,
// and may hold nothing that it did not ask for.
func FillForm(arguments, form, values jsontext.Value) (jsontext.Value, error) {
	schema, err := CompileSchema(form)
	if err != nil {
		return nil, err
	}
	if err := schema.Validate(values); err != nil {
		return nil, err
	}
	root, err := parseObject(arguments)
	if err != nil {
		return nil, unreadable("arguments", err)
	}
	answers, err := parseObject(values)
	if err != nil {
		return nil, unreadable("values", err)
	}
	for i := range answers.kids {
		answer := &answers.kids[i]
		p, err := parsePath(answer.key)
		switch {
		case err != nil || schema.document.get("properties").get(answer.key) == nil:
			return nil, errUnasked
		case answer.empty():
			return nil, fmt.Errorf("%s must not be empty", p)
		}
		if _, err := root.write(p, answer, true); err != nil {
			return nil, fmt.Errorf("%s cannot be filled in: %w", p, err)
		}
	}
	return root.json(), nil
}

var errUnasked = errors.New("the values hold a field that the form did not ask for")
