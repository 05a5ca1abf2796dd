package policy

import (
	stdjson "encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

const (
	maxFaults    = 5
	maxCollected = 100
	maxQuoted    = 200
)

// misfit is how a value fails its schema. The validator's own texts quote values, so none of them is used.
type misfit struct {
	schema *Schema
	faults []string

	// unknown are the keys that the schema does not allow. A key can be data, so only the caller is told them.
	unknown []string
}

func (m *misfit) message() string {
	slices.Sort(m.faults)
	faults := slices.Compact(m.faults)
	if len(faults) == 0 {
		return "the schema is not met"
	}
	return strings.Join(faults[:min(len(faults), maxFaults)], "; ")
}

func (m *misfit) detail() string {
	if len(m.unknown) == 0 {
		return ""
	}
	slices.Sort(m.unknown)
	return "Unknown keys: " + clip(strings.Join(m.unknown, ", "), maxQuoted) + "."
}

func (m *misfit) collect(invalid *jsonschema.ValidationError, root *node) {
	switch k := invalid.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range invalid.Causes {
			if len(m.faults) < maxCollected {
				m.collect(cause, root)
			}
		}
		return
	case *kind.Required:
		for _, name := range k.Missing {
			m.faults = append(m.faults, append(m.locate(invalid.InstanceLocation, root), name).String()+" is required")
		}
		return
	case *kind.AdditionalProperties:
		m.unknown = append(m.unknown, k.Properties...)
	}
	where := "the object"
	if len(invalid.InstanceLocation) > 0 {
		where = m.locate(invalid.InstanceLocation, root).String()
	}
	m.faults = append(m.faults, where+" "+constraint(invalid.ErrorKind))
}

// locate returns the path with * for each key that the schema does not name.
func (m *misfit) locate(location []string, at *node) path {
	p := slices.Clone(location)
	for i, step := range location {
		inArray := at != nil && at.kind == kindArray
		if !inArray && !m.schema.names[step] {
			p[i] = anyStep
		}
		if inArray {
			at, _ = at.child(step) // Only objects have twins.
		} else {
			at = at.get(step)
		}
	}
	return p
}

func constraint(fault jsonschema.ErrorKind) string {
	switch k := fault.(type) {
	case *kind.Type:
		return "must be of type " + strings.Join(k.Want, " or ") + ", not " + k.Got
	case *kind.Enum:
		return "must be one of " + allowed(k.Want)
	case *kind.Const:
		return "must be " + allowed(k.Want)
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return "must have at least " + count(k.Want, "character")
	case *kind.MaxLength:
		return "must have at most " + count(k.Want, "character")
	case *kind.MinItems:
		return "must have at least " + count(k.Want, "item")
	case *kind.MaxItems:
		return "must have at most " + count(k.Want, "item")
	case *kind.Pattern:
		return "must match " + clip(k.Want, maxQuoted)
	case *kind.AdditionalProperties:
		return "has a key that the schema does not allow"
	case *kind.AnyOf:
		return "fits none of the forms that the schema allows"
	case *kind.OneOf:
		return "must fit exactly one of the forms that the schema allows"
	}
	if keywords := fault.KeywordPath(); len(keywords) > 0 {
		return "does not meet " + keywords[0]
	}
	return "is not allowed"
}

func allowed(values any) string {
	text, err := stdjson.Marshal(values)
	if err != nil {
		return "what the schema lists"
	}
	return clip(string(text), maxQuoted)
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// clip cuts text that is longer than size bytes at a character's edge, and marks the cut.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return prefix(text, size) + "…"
}

// prefix returns at most size bytes of text, ending at a character's edge.
func prefix(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}
