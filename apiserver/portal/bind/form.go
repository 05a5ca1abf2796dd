// Package bind ties the fields of a form to the Go values that they edit.
//
// Only a field that its author changed is written, so two people who change different fields keep both changes.
// A field that both changed is refused, and a refused form shows again all that was typed.
package bind

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/fault"
)

// Form is fields in sections.
type Form struct {
	// Revision is that of the document behind the form. It tells when a credential, which reads the same
	// whatever its value, may have been changed by somebody else.
	Revision int32

	sections []*section
	fields   []*Field
	finish   []func()
}

type section struct {
	title, lead string
	folded      bool
	fields      []*Field
}

// Section starts a card, which takes the fields that are added next.
func (f *Form) Section(title, lead string) {
	f.sections = append(f.sections, &section{title: title, lead: lead})
}

// Folded starts a section that stays closed until it is opened, or one of its fields has an error.
func (f *Form) Folded(title string) {
	f.sections = append(f.sections, &section{title: title, folded: true})
}

// Then adds a step that runs once the fields are written, such as putting together a value from several.
func (f *Form) Then(step func()) { f.finish = append(f.finish, step) }

func (f *Form) add(field *Field) *Field {
	if len(f.sections) == 0 {
		f.Section("", "")
	}
	field.was = ui.Digest(field.Value)
	last := f.sections[len(f.sections)-1]
	f.fields, last.fields = append(f.fields, field), append(last.fields, field)
	return field
}

// Fill writes what was changed in the posted form to the values. After an error they must not be saved.
func (f *Form) Fill(posted url.Values) error {
	moved := posted.Has("revision") && posted.Get("revision") != f.revision()
	var invalid, clashes []fault.Detail
	for _, field := range f.fields {
		typed, was := strings.Join(posted[field.Name], "\n"), posted.Get(field.wasName())
		if was == "" && !posted.Has(field.Name) || ui.Digest(typed) == was {
			continue
		}
		if was != "" && (was != field.was && typed != field.Value || moved && field.secret) {
			clashes = append(clashes, fault.Detail{Field: field.Name, Message: field.clash()})
		}
		field.Value = typed
		if err := field.set(typed); err != nil {
			invalid = append(invalid, fault.Detail{Field: field.Name, Message: err.Error()})
		}
	}
	switch {
	case len(clashes) > 0:
		return &fault.Error{
			Kind: fault.Conflict, Code: "stale_revision", Details: append(clashes, invalid...),
			Message: "Somebody else saved a change while you were editing. Nothing of yours is saved yet: save again to replace theirs.",
		}
	case len(invalid) > 0:
		return &fault.Error{Kind: fault.Invalid, Code: "invalid_configuration", Message: "The form has a mistake.", Details: invalid}
	}
	for _, step := range f.finish {
		step()
	}
	return nil
}

func (f *Form) revision() string { return strconv.Itoa(int(f.Revision)) }

// Place marks the fields that a problem is about, and returns the problem in the words of their labels.
func (f *Form) Place(p *problem.Problem) *problem.Problem {
	placed := *p
	placed.Errors = slices.Clone(p.Errors)
	if p.Code == "invalid_configuration" {
		placed.Detail = "Nothing has changed yet. Mend this and try again:"
	}
	for i, detail := range p.Errors {
		if field, message := f.find(detail); field != nil {
			field.Error = ui.Capital(message)
			placed.Errors[i] = fault.Detail{Message: field.Label + ": " + message}
		}
	}
	return &placed
}

// find returns the field at a detail's path or above it. A message may carry the path on, as in "url: is missing".
func (f *Form) find(detail fault.Detail) (found *Field, message string) {
	for path, rest := detail.Field, detail.Message; ; {
		for _, field := range f.fields {
			after, within := strings.CutPrefix(path, field.Name)
			if within && (after == "" || after[0] == '.' || after[0] == '[') && (found == nil || len(field.Name) > len(found.Name)) {
				found, message = field, rest
			}
		}
		step, after, more := strings.Cut(rest, ": ")
		if !more {
			return found, message
		}
		path, rest = path+"."+step, after
	}
}
