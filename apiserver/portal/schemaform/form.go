package schemaform

import (
	"net/url"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
)

// ErrFields says that a field holds something that cannot be read. The field itself says what.
var ErrFields = fault.New(fault.Invalid, "invalid_values", "Some fields need another look.")

// The names of a field's controls start with these.
const (
	valuePrefix  = "value."
	wasPrefix    = "was."
	removePrefix = "remove."
)

// Form asks for an object, with one field for each of the schema's properties. Lists and objects are typed as JSON.
type Form struct {
	id     string
	fields []*field
}

// New returns a form that holds the schema's defaults. The id sets it apart from other forms in its page.
func New(id string, schema jsontext.Value) *Form {
	form, s := &Form{id: id}, Parse(schema)
	for _, key := range s.names {
		property := s.Property(key)
		if property.Default.Kind() == 'n' {
			property.Default = nil
		}
		f := newField(key, property, property.Default)
		f.required = slices.Contains(s.Required, key)
		form.fields = append(form.fields, f)
	}
	return form
}

// Len returns the number of fields.
func (form *Form) Len() int { return len(form.fields) }

// Fill takes in what was posted, from ui.Form, so that the form can be read or shown again.
func (form *Form) Fill(posted url.Values) {
	for _, f := range form.fields {
		f.text = posted.Get(valuePrefix + f.path)
	}
}

// Values returns the object, without the fields that were left empty, or ErrFields.
func (form *Form) Values() (jsontext.Value, error) {
	values := &object{}
	for _, f := range form.fields {
		var value jsontext.Value
		switch {
		case f.text != "":
			value, f.problem = f.value()
			values.put(f.keys, value)
		case f.required:
			f.problem = errRequired
		}
	}
	return values.encode(form.fields)
}

// object is a JSON object under construction. One with a value is a leaf.
type object struct {
	value   jsontext.Value
	members map[string]*object
}

func (o *object) put(keys []string, value jsontext.Value) {
	for _, key := range keys {
		if o.members == nil {
			o.members = map[string]*object{}
		}
		if o.members[key] == nil {
			o.members[key] = &object{}
		}
		o = o.members[key]
	}
	o.value = value
}

func (o *object) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if o.value != nil {
		return encoder.WriteValue(o.value)
	}
	return json.MarshalEncode(encoder, o.members)
}

func (o *object) encode(from []*field) (jsontext.Value, error) {
	if slices.ContainsFunc(from, func(f *field) bool { return f.problem != nil }) {
		return nil, ErrFields
	}
	return json.Marshal(o, json.Deterministic(true))
}
