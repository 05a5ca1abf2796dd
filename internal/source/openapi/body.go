package openapi

import (
	"cmp"
	"mime"
	"slices"
	"strings"
)

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

// body is the one of an operation's request bodies that Holdpoint sends.
type body struct {
	mediaType string
	whole     *input

	// fields are set when the body is an object.
	isObject bool
	closed   bool
	fields   []*input
}

func baseType(mediaType string) string {
	base, _, _ := mime.ParseMediaType(mediaType)
	return base
}

func isJSON(mediaType string) bool {
	base := baseType(mediaType)
	return strings.HasSuffix(base, "/json") || strings.HasSuffix(base, "+json")
}

// concrete turns a range such as */* into a type that can be sent.
func concrete(mediaType string) string {
	if baseType(mediaType) == "" || strings.Contains(mediaType, "*") {
		return jsonType
	}
	return mediaType
}

// preference ranks media types: the lowest is sent.
func preference(mediaType string) int {
	base := baseType(mediaType)
	return slices.Index([]bool{base == jsonType, isJSON(base), base == formType, base == multipartType, base == "*/*", true}, true)
}

func preferred(mediaTypes []string) string {
	if len(mediaTypes) == 0 {
		return jsonType
	}
	return slices.MinFunc(mediaTypes, func(a, b string) int { return preference(a) - preference(b) })
}

// readBody returns nil for an operation that has no body.
func (d *document) readBody(operation *node, parameters []*node) (*body, error) {
	if d.swagger {
		return d.readSwaggerBody(operation, parameters), nil
	}
	request, err := d.deref(operation.get("requestBody"))
	content := request.get("content")
	if err != nil || content == nil || len(content.keys) == 0 {
		return nil, err
	}
	read := func(mediaType string) *body {
		media := content.get(mediaType)
		return d.newBody(mediaType, request, media.get("schema"), media.get("encoding"))
	}
	b := read(preferred(content.keys))
	if b.mediaType == formType && content.get(multipartType) != nil {
		if other := read(multipartType); other.hasFiles() {
			return other, nil
		}
	}
	return b, nil
}

func (d *document) readSwaggerBody(operation *node, parameters []*node) *body {
	consumes := cmp.Or(operation.get("consumes"), d.root.get("consumes")).strs()
	properties, required := newObject(), &node{kind: '['}
	mediaType := formType
	if slices.Contains(consumes, multipartType) && !slices.Contains(consumes, formType) {
		mediaType = multipartType
	}
	for _, p := range parameters {
		switch p.get("in").str() {
		case inBody:
			return d.newBody(preferred(consumes), p, p.get("schema"), nil)
		case "formData":
			properties.set(p.get("name").str(), p)
			if p.get("required").isTrue() {
				required.items = append(required.items, p.get("name"))
			}
			if isFile(p) || isFile(p.get("items")) {
				mediaType = multipartType
			}
		}
	}
	if len(properties.keys) == 0 {
		return nil
	}

	schema, request := newObject(), newObject()
	schema.set("properties", properties)
	schema.set("required", required)
	schema.set("additionalProperties", &node{kind: 'f'})
	b := d.newBody(mediaType, request, schema, properties)
	b.whole.required = len(required.items) > 0
	return b
}

func (d *document) newBody(mediaType string, request, schema, encodings *node) *body {
	b := &body{mediaType: concrete(mediaType), whole: &input{
		name: inBody, place: inBody, schema: schema,
		required: request.get("required").isTrue(), description: request.get("description").str(),
	}}
	target, _ := d.deref(schema) // A broken reference is reported when the schema is written.
	base := baseType(b.mediaType)
	isForm := base == formType || base == multipartType

	switch {
	case isForm:
		b.mediaType = base
	case isFile(target) && (!isJSON(base) || mediaType != b.mediaType):
		if b.whole.file = true; mediaType != b.mediaType {
			b.mediaType = "application/octet-stream"
		}
		return b
	case !isJSON(base):
		// Holdpoint writes no XML or other format: the caller gives the text.
		b.whole.file, b.whole.description = true, joinText(b.whole.description, "The body, as "+base+".")
		return b
	}

	f, isObject := d.objectFields(schema)
	if b.isObject, b.closed = isObject || (isForm && schema == nil), f.closed; !isObject {
		return b
	}
	for _, p := range f.properties {
		field := &input{name: p.name, place: inField, schema: p.schema, required: slices.Contains(f.required, p.name)}
		if isForm {
			d.readEncoding(field, encodings.get(p.name), base == multipartType)
		}
		b.fields = append(b.fields, field)
	}
	return b
}

// readEncoding says how a form's field is written. Without a style, an object is JSON and a list is repeated.
func (d *document) readEncoding(field *input, encoding *node, multipart bool) {
	if d.swagger || encoding.get("style") != nil || encoding.get("explode") != nil {
		d.readStyle(field, encoding)
	}
	field.mediaType, _, _ = strings.Cut(encoding.get("contentType").str(), ",")

	schema, _ := d.deref(field.schema)
	items, _ := d.deref(schema.get("items"))
	if field.many = isFile(items); multipart && (field.many || isFile(schema)) {
		field.file, field.description = true, schema.get("description").str()
	}
}

func isFile(schema *node) bool {
	return schema.get("type").str() == "file" || schema.get("format").str() == "binary" ||
		(schema.get("contentMediaType") != nil && schema.get("contentEncoding") == nil && !isJSON(schema.get("contentMediaType").str()))
}

func (b *body) hasFiles() bool {
	return slices.ContainsFunc(b.fields, func(f *input) bool { return f.file })
}

// field returns how a field is written, whether or not it is declared.
func (b *body) field(name string) *input {
	for _, f := range b.fields {
		if f.name == name {
			return f
		}
	}
	return &input{name: name, place: inField}
}
