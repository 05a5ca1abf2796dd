package bind

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/policy"
)

type control int

const (
	line control = iota
	area
	choice
	toggle
	checks
)

// Field is one control. Its name is the path of its value, as the validator's errors give it.
type Field struct {
	ui.Field

	control        control
	options        []ui.Option
	set            func(typed string) error
	was            string
	secret, upload bool
	when           templ.Attributes
}

func (f *Field) wasName() string { return "was." + f.Name }

func (f *Field) clash() string {
	switch {
	case f.secret:
		return "it may have been changed since you opened this page"
	case f.Value == "":
		return "it is now empty"
	}
	return fmt.Sprintf("it is now %.200q", f.Value)
}

// Help puts a sentence under the field.
func (f *Field) Help(hint string) *Field {
	f.Hint = strings.TrimSpace(hint + " " + f.Hint)
	return f
}

// Like shows an example in the empty field.
func (f *Field) Like(example string) *Field { return f.With("placeholder", example) }

// With gives the control an attribute.
func (f *Field) With(name, value string) *Field {
	f.Attrs[name] = value
	return f
}

// Mono sets the field in a fixed-width font.
func (f *Field) Mono() *Field {
	f.Code = true
	return f
}

// Secret marks a field that holds credentials.
func (f *Field) Secret() *Field {
	if f.secret = true; strings.Contains(f.Value, config.Kept) {
		f.Hint += " Leave " + config.Kept + " to keep what is saved."
	}
	return f.Mono().With("autocomplete", "off")
}

// Upload lets a file stand in for the typed text. It is posted under the field's name.
func (f *Field) Upload() *Field {
	f.upload = true
	return f
}

// When hides the field unless the choice of that name has one of the values, which spaces part.
func (f *Field) When(name, values string) *Field {
	f.when = templ.Attributes{"data-when": name, "data-is": values}
	return f
}

func (f *Form) field(c control, name, label, value string, set func(string) error) *Field {
	if c == line && strings.Contains(value, "\n") {
		c = area // An input would drop the line breaks.
	}
	field := &Field{Field: ui.Field{Name: name, Label: label, Value: value, Attrs: templ.Attributes{}}, control: c, set: set}
	if c == area {
		field.With("rows", strconv.Itoa(min(max(strings.Count(value, "\n")+2, 3), 14)))
	}
	return f.add(field)
}

// Parsed adds a field of several lines for a value with a notation of its own.
func Parsed[T any](f *Form, name, label string, at *T, format func(T) string, parse func(string) (T, error)) *Field {
	return f.field(area, name, label, format(*at), into(at, parse)).Mono()
}

func into[T any](at *T, parse func(string) (T, error)) func(string) error {
	return func(typed string) (err error) {
		if typed = strings.TrimSpace(typed); typed == "" {
			*at = *new(T)
		} else {
			*at, err = parse(typed)
		}
		return err
	}
}

func verbatim[S ~string](text string) (S, error) { return S(text), nil }

// Text adds a line of text.
func (f *Form) Text(name, label string, at *string) *Field {
	return f.field(line, name, label, *at, into(at, verbatim[string]))
}

// Area adds text of several lines, which is kept as it was typed.
func (f *Form) Area(name, label string, at *string) *Field {
	return f.field(area, name, label, *at, func(typed string) error {
		*at = typed
		return nil
	})
}

// Number adds a whole number. Zero is shown as empty.
func (f *Form) Number(name, label string, at *int) *Field {
	return f.field(line, name, label, unlessZero(*at), into(at, func(typed string) (int, error) {
		n, err := strconv.Atoi(typed)
		if err != nil {
			return 0, errors.New("must be a whole number")
		}
		return n, nil
	})).With("inputmode", "numeric")
}

// Duration adds a length of time. Zero is shown as empty.
func (f *Form) Duration(name, label string, at *policy.Duration) *Field {
	return f.field(line, name, label, unlessZero(*at), into(at, policy.ParseDuration))
}

func unlessZero[N ~int | ~int64](n N) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

// Toggle adds a checkbox.
func (f *Form) Toggle(name, label string, at *bool) *Field {
	value := ""
	if *at {
		value = "on"
	}
	return f.field(toggle, name, label, value, into(at, func(string) (bool, error) { return true, nil }))
}

// Choice adds a choice of one option. The present value is always among them.
func Choice[S ~string](f *Form, name, label string, at *S, options ...ui.Option) *Field {
	field := f.field(choice, name, label, string(*at), into(at, verbatim[S]))
	field.options = options
	if !slices.ContainsFunc(options, func(o ui.Option) bool { return o.Value == field.Value }) {
		field.options = append(slices.Clip(options), ui.Option{Value: field.Value})
	}
	return field
}

// Checks adds a choice of any of the options. The present values come first, so that they keep their order.
func Checks[S ~string](f *Form, name, label string, at *[]S, options ...S) *Field {
	field := f.field(checks, name, label, joinLines(*at), into(at, splitLines[S]))
	others := slices.DeleteFunc(slices.Clone(options), func(option S) bool { return slices.Contains(*at, option) })
	field.options = ui.Options(slices.Concat(*at, others)...)
	return field
}

// Lines adds a list with an entry on each line.
func (f *Form) Lines(name, label string, at *[]string) *Field {
	return Parsed(f, name, label, at, joinLines, splitLines)
}

func joinLines[S ~string](entries []S) string {
	lines := make([]string, len(entries))
	for i, entry := range entries {
		lines[i] = string(entry)
	}
	return strings.Join(lines, "\n")
}

func splitLines[S ~string](text string) (entries []S, _ error) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			entries = append(entries, S(line))
		}
	}
	return entries, nil
}

// Pairs adds a map with a name, the separator and a value on each line.
func (f *Form) Pairs(name, label, separator string, at *map[string]string) *Field {
	format := func(pairs map[string]string) string {
		lines := slices.Sorted(maps.Keys(pairs))
		for i, key := range lines {
			lines[i] = key + separator + pairs[key]
		}
		return joinLines(lines)
	}
	mark := strings.TrimSpace(separator)
	return Parsed(f, name, label, at, format, func(text string) (map[string]string, error) {
		pairs := map[string]string{}
		lines, _ := splitLines[string](text)
		for i, line := range lines {
			key, value, both := strings.Cut(line, mark)
			key = strings.TrimSpace(key)
			if _, twice := pairs[key]; !both || key == "" || twice {
				return nil, fmt.Errorf("line %d needs a name of its own, %q and a value", i+1, mark)
			}
			pairs[key] = strings.TrimSpace(value)
		}
		return pairs, nil
	})
}

// JSON adds a JSON value of several lines.
func (f *Form) JSON(name, label string, at *jsontext.Value) *Field {
	return Parsed(f, name, label, at, ui.Indent, func(typed string) (jsontext.Value, error) {
		value := jsontext.Value(typed)
		if err := value.Format(); err != nil {
			return nil, errors.New("is not valid JSON, or has a key twice")
		}
		return value, nil
	})
}

// Value adds one line that is read as JSON if it is JSON, and otherwise as text.
func (f *Form) Value(name, label string, at *jsontext.Value) *Field {
	shown := string(*at)
	text, err := jsontext.AppendUnquote(nil, *at)
	if err == nil && len(text) > 0 && bytes.Equal(text, bytes.TrimSpace(text)) && !jsontext.Value(text).IsValid() {
		shown = string(text)
	}
	return f.field(line, name, label, shown, into(at, func(typed string) (jsontext.Value, error) {
		if value := jsontext.Value(typed); value.IsValid() {
			return value, nil
		}
		return jsontext.AppendQuote(nil, typed)
	})).Mono()
}
