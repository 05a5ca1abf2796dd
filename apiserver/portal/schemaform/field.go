package schemaform

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

//nolint:revive,staticcheck // These are sentences for the person who typed.
var (
	errNumber   = errors.New("Enter a number, such as 12 or 10.50.")
	errJSON     = errors.New(`Enter JSON, such as ["a", "b"], with text in double quotes.`)
	errText     = errors.New("Enter text that is valid UTF-8.")
	errRequired = errors.New("Fill this in.")
	errEmptied  = errors.New("Enter a value with no null in it, or choose to leave the argument out.")
	errMerged   = errors.New("An object would be mixed with the hidden one, so it cannot take its place.")

	dotEscaper = strings.NewReplacer(`\`, `\\`, ".", `\.`)
	yesOrNo    = []Choice{{jsontext.Value("true"), "Yes"}, {jsontext.Value("false"), "No"}}
)

// Path returns the dotted path, as previews write it, of a key below parent.
func Path(parent, key string) string {
	if parent == "" {
		return dotEscaper.Replace(key)
	}
	return parent + "." + dotEscaper.Replace(key)
}

// control is how a field's text becomes JSON.
type control int

const (
	asJSON control = iota
	asText
	asNumber
	asChoice
	// asAny is for a value of any type: JSON if it is or starts like JSON, and otherwise text.
	asAny
)

type field struct {
	// keys lead to the value, and path is the same in dots.
	keys        []string
	path        string
	label, hint string
	control     control
	choices     []Choice
	required    bool

	// initial is the text that the form starts with, and text is what it holds now.
	initial, text string
	problem       error

	// present says that an edited call has the argument, masked that its preview is not its value,
	// and removed that the person chose to leave it out.
	present, masked, removed bool
}

// newField types a field as its value is typed, or without a value as the schema says.
func newField(key string, schema *Schema, value jsontext.Value) *field {
	f := &field{keys: []string{key}, path: Path("", key), label: schema.Label(key), hint: schema.Description, choices: schema.Choices}
	kind := value.Kind()
	if len(value) == 0 {
		kind = map[string]jsontext.Kind{"string": '"', "number": '0', "integer": '0', "boolean": 't'}[schema.Type]
	}
	switch {
	case len(f.choices) > 0:
		f.control = asChoice
	case kind == 't' || kind == 'f':
		f.control, f.choices = asChoice, yesOrNo
	case kind == '"':
		f.control = asText
	case kind == '0':
		f.control = asNumber
	case len(value) == 0 && schema.Type == "":
		f.control = asAny
	}
	f.initial = Text(value)
	if f.control == asChoice {
		f.initial = f.choose(value)
	}
	f.text = f.initial
	return f
}

func (f *field) takesJSON() bool { return f.control == asJSON || f.control == asAny }

// choose returns the option that stands for a value. A value that the schema does not list gets its own.
func (f *field) choose(value jsontext.Value) string {
	if len(value) == 0 {
		return ""
	}
	for _, choice := range f.choices {
		if choice.Value.Kind() == value.Kind() && Text(choice.Value) == Text(value) {
			return choice.option()
		}
	}
	f.choices = append(f.choices, Choice{value, Text(value)})
	return f.choose(value)
}

func (c Choice) option() string {
	compact := c.Value.Clone()
	_ = compact.Compact() // It was read as JSON.
	return string(compact)
}

func (f *field) value() (jsontext.Value, error) {
	value := jsontext.Value(strings.TrimSpace(f.text))
	if f.control == asText || f.control == asAny && !value.IsValid() && !strings.ContainsRune(`{["`, rune(value.Kind())) {
		quoted, err := jsontext.AppendQuote(nil, f.text)
		if err != nil {
			return nil, errText
		}
		return quoted, nil
	}
	switch valid := value.IsValid(); {
	case f.control == asNumber && (!valid || value.Kind() != '0'):
		return nil, errNumber
	case !valid:
		return nil, errJSON
	}
	return value, nil
}
