package schemaform

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	// maxPath stays below the length at which a preview shortens the paths that it reports.
	maxPath = 150

	// maxFields keeps a posted form below the 10,000 parameters that net/url reads.
	maxFields = 1000
)

var errStray = fault.New(fault.Conflict, "stale_revision", "An argument that you changed is no longer part of this call. Read it again before you decide.")

// Editor changes the arguments behind a preview. Its patch names only the fields that the person changed.
// A value that the preview hid, cut or spelled out starts empty, so that its stand-in cannot be sent.
type Editor struct {
	id     string
	fields []*field

	// masked holds every path at or below which the preview is not the real value.
	masked map[string]bool

	// stray says that a change was posted for a field that the editor no longer has.
	stray bool
}

// NewEditor returns an editor with a field for each argument, and for each that the schema allows besides.
func NewEditor(id string, schema jsontext.Value, shown policy.Shown) *Editor {
	e := &Editor{id: id, masked: Along(slices.Concat(shown.Hidden, shown.Cut, shown.Invisible))}
	e.add(&field{}, Parse(schema), shown.JSON)
	return e
}

// Along returns the set of the paths and of all that lead to them.
func Along(paths []string) map[string]bool {
	set := map[string]bool{}
	for _, path := range paths {
		for i := 0; i < len(path); i++ {
			switch path[i] {
			case '\\':
				i++
			case '.':
				set[path[:i]] = true
			}
		}
		set[path] = true
	}
	return set
}

func (e *Editor) add(parent *field, schema *Schema, object jsontext.Value) {
	members, present := Members(object), byKey(object)
	for _, key := range schema.names {
		if present[key] == nil {
			members = append(members, Member{Key: key})
		}
	}
	for _, member := range members {
		path, property := Path(parent.path, member.Key), schema.Property(member.Key)
		// A key with spelled-out characters is not the call's own key, so a patch could not name it.
		if member.Key == "" || strings.ContainsAny(member.Key, "⟨\n") || len(path) > maxPath || len(e.fields) == maxFields {
			continue
		}
		nested := member.Value.Kind() == '{' && len(Members(member.Value)) > 0
		value := member.Value
		if nested || e.masked[path] && (property.Type != "" || len(property.Choices) > 0) {
			value = nil
		}
		f := newField(member.Key, property, value)
		f.keys, f.path = slices.Concat(parent.keys, f.keys), path
		f.present, f.masked, f.required = member.Value != nil, e.masked[path], slices.Contains(schema.Required, member.Key)
		if parent.label != "" {
			f.label = parent.label + " › " + f.label
		}
		if nested {
			e.add(f, property, member.Value)
			continue
		}
		if f.masked {
			f.initial, f.text = "", ""
		}
		e.fields = append(e.fields, f)
	}
}

// Fill takes in the fields that the person changed, from ui.Form.
func (e *Editor) Fill(posted url.Values) {
	changed := map[string]string{}
	for name := range posted {
		if path, ok := strings.CutPrefix(name, valuePrefix); ok && ui.Digest(posted.Get(name)) != posted.Get(wasPrefix+path) {
			changed[path] = posted.Get(name)
		}
	}
	for _, f := range e.fields {
		if text, ok := changed[f.path]; ok {
			f.text = text
			delete(changed, f.path)
		}
		f.removed = f.present && posted.Has(removePrefix+f.path)
	}
	e.stray = len(changed) > 0
}

// Patch returns the changes as a JSON merge patch, or ErrFields.
func (e *Editor) Patch() (jsontext.Value, error) {
	if e.stray {
		return nil, errStray
	}
	patch := &object{}
	for _, f := range e.fields {
		var value jsontext.Value
		switch {
		case f.removed:
			value = jsontext.Value("null")
		case f.text == f.initial:
			continue
		default:
			value, f.problem = f.replacement()
		}
		patch.put(f.keys, value)
	}
	return patch.encode(e.fields)
}

// replacement refuses what a merge patch would not put in the argument's place just as it was typed.
func (f *field) replacement() (jsontext.Value, error) {
	value, err := f.value()
	switch {
	case f.text == "" && f.control != asText, removes(value):
		return nil, errEmptied
	case f.masked && value.Kind() == '{':
		return nil, errMerged
	}
	return value, err
}

// removes reports whether a patch is null, or has a null member at any depth. Lists are taken whole.
func removes(patch jsontext.Value) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(patch))
	for {
		var err error
		switch decoder.PeekKind() {
		case 'n':
			return true
		case '[':
			err = decoder.SkipValue()
		default:
			_, err = decoder.ReadToken()
		}
		if err != nil {
			return false
		}
	}
}
