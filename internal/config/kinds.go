package config

import (
	"iter"
	"reflect"
)

// section is a field of File: where a file lists the things of one kind.
type section struct {
	kind  Kind
	field field
	doc   reflect.Type
}

var sections = func() (all []section) {
	for _, field := range fieldsOf(reflect.TypeFor[File]()) {
		doc := field.Type.Elem()
		if field.Type.Kind() == reflect.Slice {
			doc = doc.Elem()
		}
		all = append(all, section{reflect.New(doc).Interface().(Doc).Ref().Kind, field, doc})
	}
	return all
}()

func sectionOf(kind Kind) *section {
	for i := range sections {
		if sections[i].kind == kind {
			return &sections[i]
		}
	}
	return nil
}

// New returns an empty document of the kind, or nil when there is no such kind.
func (k Kind) New() Doc {
	if s := sectionOf(k); s != nil {
		return reflect.New(s.doc).Interface().(Doc)
	}
	return nil
}

// Docs returns everything in the file, in the order in which it is saved.
func (f *File) Docs() (docs []Doc) {
	for _, doc := range f.places() {
		docs = append(docs, doc)
	}
	return docs
}

// places yields everything in the file with its place, such as sources[2].
func (f *File) places() iter.Seq2[string, Doc] {
	return func(yield func(string, Doc) bool) {
		for _, s := range sections {
			switch field := reflect.ValueOf(f).Elem().FieldByIndex(s.field.Index); {
			case field.Kind() == reflect.Slice:
				for i := range field.Len() {
					if !yield(index(s.field.name, i), field.Index(i).Interface().(Doc)) {
						return
					}
				}
			case !field.IsNil() && !yield(s.field.name, field.Interface().(Doc)):
				return
			}
		}
	}
}

// Add puts a document in its section.
func (f *File) Add(doc Doc) {
	field := reflect.ValueOf(f).Elem().FieldByIndex(sectionOf(doc.Ref().Kind).field.Index)
	if value := reflect.ValueOf(doc); field.Kind() == reflect.Slice {
		field.Set(reflect.Append(field, value))
	} else {
		field.Set(value)
	}
}
