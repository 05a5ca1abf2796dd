package openapi

import (
	"regexp"
	"slices"
	"strings"
)

var jsonTypes = []string{"string", "number", "integer", "boolean", "array", "object", "null"}

// schema writes a schema of any OpenAPI generation as JSON Schema 2020-12.
// A keyword that is malformed or unknown is left out, which only ever loosens the schema: the API still checks its input.
func (w *schemaWriter) schema(n *node) {
	if !w.enter() {
		return
	}
	defer w.leave()

	if nullable(n) && slices.ContainsFunc(n.keys, isComposition) {
		w.raw("{").key("anyOf").raw("[").schema(n.without("nullable", "x-nullable"))
		w.raw(`,{"type":"null"}]}`)
		return
	}
	if ref := n.get("$ref"); ref.is('"') {
		w.reference(n, ref.text)
		return
	}
	w.raw("{")
	w.typeOf(n)
	for key, value := range n.members() {
		w.keyword(n, key, value)
	}
	w.objectOf(n)
	w.raw("}")
}

func (w *schemaWriter) keyword(n *node, key string, value *node) {
	switch key {
	case "description", "title", "format":
		if value.is('"') && value.text != "" {
			w.key(key).string(value.text)
		}
	case "default", "const":
		w.key(key).literal(value)
	case "enum":
		w.enum(n, value)
	case "minimum", "maximum":
		// Before 3.1, a flag beside the bound makes it exclusive.
		if exclusive := "exclusiveM" + key[1:]; n.get(exclusive).isTrue() {
			key = exclusive
		}
		fallthrough
	case "exclusiveMinimum", "exclusiveMaximum":
		if isNumber(value.str()) && !w.has(key) {
			w.key(key).raw(value.text)
		}
	case "multipleOf":
		if isNumber(value.str()) && value.text[0] != '-' && strings.Trim(value.text, "0.") != "" {
			w.key(key).raw(value.text)
		}
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		if isNumber(value.str()) && strings.Trim(value.text, "0123456789") == "" {
			w.key(key).raw(value.text)
		}
	case "uniqueItems", "deprecated":
		if value.isTrue() {
			w.key(key).raw("true")
		}
	case "pattern":
		if value.is('"') && w.compiles(value.text) {
			w.key(key).string(value.text)
		}
	case "items":
		if value.is('{') {
			w.key(key).schema(value)
		}
	case "additionalProperties":
		// Without its patterns, or beside allOf, the keyword would refuse fields that the author meant to allow.
		if n.get("patternProperties") != nil || n.get("allOf") != nil {
			return
		}
		if value.is('f') {
			w.key(key).raw("false")
		} else if value.is('{') {
			w.key(key).schema(value)
		}
	case "allOf":
		w.schemas(key, w.doc.parents(value))
	case "prefixItems":
		w.schemas(key, value.list())
	case "anyOf", "oneOf":
		// The branches of a real oneOf often overlap, and an API tells them apart by other means.
		if !w.has("anyOf") {
			w.schemas("anyOf", value.list())
		}
	}
}

func (w *schemaWriter) schemas(key string, list []*node) {
	if len(list) == 0 {
		return
	}
	w.key(key).raw("[")
	for _, item := range list {
		w.comma().schema(item)
	}
	w.raw("]")
}

func isComposition(key string) bool {
	return key == "$ref" || key == "allOf" || key == "anyOf" || key == "oneOf"
}

func nullable(n *node) bool { return n.get("nullable").isTrue() || n.get("x-nullable").isTrue() }

func (w *schemaWriter) typeOf(n *node) {
	var types []string
	for _, name := range n.get("type").strs() {
		if name = strings.ToLower(name); slices.Contains(jsonTypes, name) && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	if len(types) > 0 && nullable(n) && !slices.Contains(types, "null") {
		types = append(types, "null")
	}
	if len(types) == 1 {
		w.key("type").string(types[0])
	} else if len(types) > 1 {
		w.key("type").strings(types)
	}
}

func (w *schemaWriter) enum(n, values *node) {
	kind := n.get("type").str()
	// An enum of scalars on an array is meant for its items, and as written would allow nothing.
	if len(values.list()) == 0 || (kind == "array" && !values.items[0].is('[')) {
		return
	}
	w.key("enum").raw("[")
	hasNull := false
	for _, value := range values.items {
		hasNull = hasNull || value.is('n')
		switch w.comma(); {
		case kind == "string" && value.text != "":
			w.string(value.text)
		case (kind == "integer" || kind == "number") && isNumber(value.text),
			kind == "boolean" && (value.text == "true" || value.text == "false"):
			w.raw(value.text)
		default:
			w.literal(value)
		}
	}
	if nullable(n) && !hasNull {
		w.raw(",null")
	}
	w.raw("]")
}

func (w *schemaWriter) objectOf(n *node) {
	fields := w.doc.ownFields(n)
	if len(fields.properties) > 0 {
		w.key("properties").raw("{")
		for _, p := range fields.properties {
			w.key(p.name).schema(p.schema)
		}
		w.raw("}")
	}
	if len(fields.required) > 0 {
		w.key("required").strings(fields.required)
	}
}

// compiles reports whether Go can run a pattern. Lookaheads and back-references are not among those.
func (w *schemaWriter) compiles(pattern string) bool {
	ok, seen := w.patterns[pattern]
	if !seen {
		_, err := regexp.Compile(pattern)
		ok = err == nil
		w.patterns[pattern] = ok
	}
	return ok
}
