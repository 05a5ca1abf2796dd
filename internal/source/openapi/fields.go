package openapi

import "slices"

// maxParts bounds how many schemas are merged into one body's fields.
const maxParts = 256

type property struct {
	name   string
	schema *node
}

// fields is what a request may say in an object.
type fields struct {
	properties []property
	required   []string
	closed     bool
}

// ownFields returns the fields that a schema declares itself, less those that only the server writes.
func (d *document) ownFields(n *node) fields {
	f := fields{closed: n.get("additionalProperties").is('f') && n.get("patternProperties") == nil}
	required := n.get("required").strs()
	if !n.get("required").is('[') {
		required = nil
	}
	skip := map[string]bool{}
	for name, schema := range n.get("properties").members() {
		if target, _ := d.deref(schema); schema.get("readOnly").isTrue() || target.get("readOnly").isTrue() {
			skip[name] = true
			continue
		}
		f.properties = append(f.properties, property{name, schema})
		if schema.get("required").is('t') {
			required = append(required, name)
		}
	}
	for _, name := range required {
		if !skip[name] {
			skip[name] = true
			f.required = append(f.required, name)
		}
	}
	return f
}

// parents returns the schemas of an allOf. A parent often lists its own children under oneOf, a loop that
// no value can satisfy; such a parent is returned with only its own keywords.
func (d *document) parents(allOf *node) []*node {
	parents := slices.Clone(allOf.list())
	for i, parent := range parents {
		if target, err := d.deref(parent); err == nil && d.leadsTo(target, allOf, map[*node]bool{}) {
			parents[i] = target.without("allOf", "anyOf", "oneOf")
		}
	}
	return parents
}

func (d *document) leadsTo(schema, allOf *node, seen map[*node]bool) bool {
	n, err := d.deref(schema)
	if err != nil || seen[n] || len(seen) > maxParts {
		return false
	}
	seen[n] = true
	parts := slices.Concat(n.get("allOf").list(), n.get("anyOf").list(), n.get("oneOf").list())
	return n.get("allOf") == allOf || slices.ContainsFunc(parts, func(part *node) bool { return d.leadsTo(part, allOf, seen) })
}

// objectFields returns the top-level fields of a body, through allOf, anyOf and oneOf. It reports whether the body is an object.
func (d *document) objectFields(schema *node) (fields, bool) {
	m := merger{doc: d, schemas: map[string][]*node{}}
	if !m.add(schema, true) {
		return fields{}, false
	}
	f := fields{closed: m.closed}
	for _, name := range m.names {
		merged := m.schemas[name][0]
		if alternatives := m.schemas[name]; len(alternatives) > 1 {
			merged = newObject()
			merged.set("anyOf", &node{kind: '[', items: alternatives})
		}
		f.properties = append(f.properties, property{name, merged})
	}
	for _, name := range m.required {
		if m.schemas[name] != nil && !slices.Contains(f.required, name) {
			f.required = append(f.required, name)
		}
	}
	return f, true
}

type merger struct {
	doc      *document
	parts    int
	names    []string
	schemas  map[string][]*node
	required []string
	closed   bool
}

// add takes in one schema's fields. Those of a branch are never required, since another branch may be meant.
func (m *merger) add(schema *node, certain bool) (isObject bool) {
	n, err := m.doc.deref(schema)
	if m.parts++; err != nil || m.parts > maxParts {
		return false
	}
	types := n.get("type").strs()
	if slices.ContainsFunc(types, func(t string) bool { return t != "object" && t != "null" }) {
		return false
	}

	own := m.doc.ownFields(n)
	for _, p := range own.properties {
		if m.schemas[p.name] == nil {
			m.names = append(m.names, p.name)
		}
		if !slices.Contains(m.schemas[p.name], p.schema) {
			m.schemas[p.name] = append(m.schemas[p.name], p.schema)
		}
	}
	if certain {
		m.required = append(m.required, own.required...)
		m.closed = m.closed || own.closed
	}

	isObject = slices.Contains(types, "object") || n.get("properties") != nil || n.get("additionalProperties") != nil
	for _, part := range m.doc.parents(n.get("allOf")) {
		isObject = m.add(part, certain) || isObject
	}
	branches := slices.Concat(n.get("oneOf").list(), n.get("anyOf").list())
	allObjects := len(branches) > 0
	for _, branch := range branches {
		allObjects = m.add(branch, false) && allObjects
	}
	return (isObject || allObjects) && m.parts <= maxParts
}
