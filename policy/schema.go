package policy

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Schema is a tool's compiled input schema. It is safe for concurrent use.
type Schema struct {
	document node
	root     *jsonschema.Schema

	// parts holds what is known of each subschema, and names every property name that any of them has.
	parts map[*jsonschema.Schema]*schemaPart
	names map[string]bool
}

const schemaURL = "holdpoint:///schema.json"

// CompileSchema compiles a JSON Schema of any draft, or OpenAPI's dialect of it. It never loads a file or an
// address: a reference to one is an error. Formats are not checked, nor are patterns that need backtracking.
// An empty schema gives nil, which accepts any object.
func CompileSchema(schema jsontext.Value) (*Schema, error) {
	if len(schema) == 0 || string(schema) == "null" {
		return nil, nil
	}
	document, err := parse(schema)
	if err != nil {
		return nil, unreadable("schema", err)
	}
	source := document.native()
	modernize(source)
	root, err := compileAs(source, jsonschema.Draft2020)
	// Upstreams often name one draft, or none, and write another.
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4} {
		if object, ok := source.(map[string]any); ok && root == nil {
			delete(object, "$schema")
			root, _ = compileAs(source, draft)
		}
	}
	if root == nil {
		return nil, fmt.Errorf("the schema is not valid: %w", err)
	}
	s := &Schema{document: document, root: root, parts: map[*jsonschema.Schema]*schemaPart{}, names: map[string]bool{}}
	s.index(root)
	return s, nil
}

func compileAs(source any, draft *jsonschema.Draft) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(draft)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	if err := compiler.AddResource(schemaURL, source); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

// modernize rewrites the habits of OpenAPI 3.0 and early drafts that a current draft refuses or ignores.
func modernize(schema any) {
	switch s := schema.(type) {
	case []any:
		for _, item := range s {
			modernize(item)
		}
	case map[string]any:
		if name, ok := s["type"].(string); ok && name != "null" && s["nullable"] == true {
			s["type"] = []any{name, "null"}
			if values, ok := s["enum"].([]any); ok && !slices.Contains(values, nil) {
				s["enum"] = append(values, nil)
			}
		}
		if _, list := s["required"].([]any); !list {
			delete(s, "required")
		}
		for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
			if exclusive, ok := s[flag].(bool); ok {
				if delete(s, flag); exclusive && s[bound] != nil {
					s[flag] = s[bound]
				}
			}
		}
		modernizeBelow(s)
	}
}

func modernizeBelow(schema map[string]any) {
	for keyword, value := range schema {
		switch keyword {
		case "properties", "patternProperties", "definitions", "$defs":
			named, _ := value.(map[string]any)
			for _, sub := range named {
				modernize(sub)
			}
		case "items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			modernize(value)
		}
	}
}

var (
	unicodeEscape = regexp.MustCompile(`\\\\|\\u([0-9a-fA-F]{4})|\\u\{([0-9a-fA-F]+)\}`)
	anyText       = regexp.MustCompile(``)
)

// compilePattern reads an ECMA pattern with Go's linear-time engine. What that cannot express is left to the tool.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	pattern = unicodeEscape.ReplaceAllStringFunc(pattern, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return unicodeEscape.ReplaceAllString(escape, `\x{$1$2}`)
	})
	if compiled, err := regexp.Compile(pattern); err == nil {
		return compiled, nil
	}
	return anyText, nil
}

// native returns the value in the form that the validator reads.
func (n *node) native() any {
	switch n.kind {
	case kindObject:
		object := make(map[string]any, len(n.kids))
		for i := range n.kids {
			object[n.kids[i].key] = n.kids[i].native()
		}
		return object
	case kindArray:
		array := make([]any, len(n.kids))
		for i := range n.kids {
			array[i] = n.kids[i].native()
		}
		return array
	case kindString:
		return n.text()
	case kindNumber:
		return stdjson.Number(n.raw)
	case kindNull:
		return nil
	}
	return n.kind == kindTrue
}

// Validate checks an object against the schema, which may be nil. Its error names paths and constraints, never a value.
func (s *Schema) Validate(value jsontext.Value) error {
	root, err := parseObject(value)
	if err != nil {
		return unreadable("values", err)
	}
	if fault := s.check(&root); fault != nil {
		return errors.New(fault.message())
	}
	return nil
}

func (s *Schema) check(value *node) *misfit {
	if s == nil {
		return nil
	}
	budget := maxSchemaWork
	if fault := s.survey(value, s.parts[s.root].inPlace, &budget); fault != "" {
		return &misfit{faults: []string{fault}}
	}
	err := s.root.Validate(value.native())
	if err == nil {
		return nil
	}
	fault := &misfit{schema: s}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		fault.collect(invalid, value)
	}
	return fault
}
