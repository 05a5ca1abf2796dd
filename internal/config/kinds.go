package config

import "reflect"

// section is a field of File: where a file lists the things of one kind.
type section struct {
	kind  Kind
	field reflect.StructField
	doc   reflect.Type
}

var sections = func() (all []section) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[File]()) {
		doc := field.Type.Elem()
		if field.Type.Kind() == reflect.Slice {
			doc = doc.Elem()
		}
		all = append(all, section{reflect.New(doc).Interface().(Doc).Ref().Kind, field, doc})
	}
	return all
}()

// New returns an empty document of the kind, or nil when there is no such kind.
func (k Kind) New() Doc {
	for _, s := range sections {
		if s.kind == k {
			return reflect.New(s.doc).Interface().(Doc)
		}
	}
	return nil
}

// Docs returns everything in the file, in the order in which it is saved.
func (f *File) Docs() (docs []Doc) {
	for _, s := range sections {
		switch field := reflect.ValueOf(f).Elem().FieldByIndex(s.field.Index); {
		case field.Kind() == reflect.Slice:
			for i := range field.Len() {
				docs = append(docs, field.Index(i).Interface().(Doc))
			}
		case !field.IsNil():
			docs = append(docs, field.Interface().(Doc))
		}
	}
	return docs
}

// Add puts a document in its section.
func (f *File) Add(doc Doc) {
	for _, s := range sections {
		if s.kind != doc.Ref().Kind {
			continue
		}
		field, value := reflect.ValueOf(f).Elem().FieldByIndex(s.field.Index), reflect.ValueOf(doc)
		if field.Kind() == reflect.Slice {
			value = reflect.Append(field, value)
		}
		field.Set(value)
	}
}
