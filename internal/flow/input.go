package flow

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
)

// Accept checks a run's input against the schema, and returns it. No input is the empty object.
func (p *Plan) Accept(input jsontext.Value) (jsontext.Value, error) {
	if len(input) == 0 || input.Kind() == 'n' {
		input = jsontext.Value("{}")
	}
	if len(input) > MaxValue {
		return nil, fault.New(fault.TooLarge, "too_large", "A run's input may have at most %d MiB.", MaxValue>>20)
	}
	if err := p.Schema.Validate(input); err != nil {
		return nil, fault.New(fault.Invalid, "invalid_input", "The input does not fit the workflow's schema: %v", err)
	}
	return input, nil
}
