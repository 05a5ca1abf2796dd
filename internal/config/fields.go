package config

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/source/kinds"
)

// field is a struct's field under its name in a file.
type field struct {
	reflect.StructField
	name string
}

var knownFields sync.Map

func fieldsOf(t reflect.Type) []field {
	if known, ok := knownFields.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, field{f, name})
		}
	}
	knownFields.Store(t, fields)
	return fields
}

func names(fields []field) []string {
	all := make([]string, len(fields))
	for i, f := range fields {
		all[i] = f.name
	}
	return all
}

// SpecFields are the fields of a source that say where its tools come from. Exactly one is given.
var SpecFields = names(fieldsOf(reflect.TypeFor[kinds.Spec]()))

// Fields returns the names of the top-level fields of the kind's documents.
func (k Kind) Fields() []string { return names(fieldsOf(sectionOf(k).doc)) }

// JSON writes a document. Hide its credentials before showing it.
func JSON(doc Doc) jsontext.Value { return marshal(doc) }

// Fields is a document taken apart at its top level. Fields with their zero value are absent.
type Fields map[string]jsontext.Value

// Split takes a document apart. Text that is not UTF-8 is replaced.
func Split(doc Doc) Fields {
	fields := Fields{}
	if doc != nil {
		must(json.Unmarshal(marshal(doc), &fields))
	}
	return fields
}

// Join puts together a document of the kind whose documents the fields came from.
func (f Fields) Join(kind Kind) Doc {
	doc := kind.New()
	must(json.Unmarshal(marshal(f), doc))
	return doc
}

// Changed returns the sorted names of the fields that differ.
func (f Fields) Changed(other Fields) (changed []string) {
	for name, value := range f {
		if !bytes.Equal(value, other[name]) {
			changed = append(changed, name)
		}
	}
	for name := range other {
		if f[name] == nil {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed
}

// Clone returns a copy of a document that shares nothing with it.
func Clone[D Doc](doc D) D {
	clone := doc.Ref().Kind.New().(D)
	must(json.Unmarshal(marshal(doc), clone))
	return clone
}

func marshal(value any) []byte {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	must(err)
	return data
}

// must guards conversions of documents that the parser or Check has accepted.
func must(err error) {
	if err != nil {
		panic("a configuration document does not survive being written as JSON")
	}
}

// Check refuses a document built in code whose free-form values are not JSON, or whose text is not UTF-8.
func Check(doc Doc) error {
	data, err := json.Marshal(doc)
	if err == nil {
		err = json.Unmarshal(data, doc.Ref().Kind.New())
	}
	if err != nil {
		return invalidText
	}
	return nil
}
