package turns

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/policy"
)

var errNoPatch = fault.New(fault.Invalid, "invalid_decision", "Edited arguments must be an object, and cannot set a field to null: leave the field out.")

// PatchTo returns the merge patch that turns the arguments of a waiting call into others, or nil if they are the same.
// Should the call be edited meanwhile, the gate refuses the answer for its revision.
func (s *Service) PatchTo(ctx context.Context, asked *Asked, whole jsontext.Value) (jsontext.Value, error) {
	if whole.Kind() != '{' {
		return nil, errNoPatch
	}
	request, err := s.store.CallRequest(ctx, asked.callID)
	if err != nil {
		return nil, err
	}
	stored, err := gate.StoredArguments(request)
	if err != nil {
		return nil, err
	}
	return difference(stored, whole, 0)
}

// deepestEdit bounds the work on arguments that are nested without end.
const deepestEdit = 32

func difference(from, to jsontext.Value, depth int) (jsontext.Value, error) {
	before, _ := policy.Canonical(from)
	if after, err := policy.Canonical(to); err == nil && from != nil && bytes.Equal(before, after) {
		return nil, nil
	}
	if to.Kind() == 'n' || depth > deepestEdit {
		return nil, errNoPatch
	}
	if to.Kind() != '{' {
		return to, nil
	}
	var old, wanted map[string]jsontext.Value
	_ = json.Unmarshal(from, &old) // What is not an object has no members to keep.
	if json.Unmarshal(to, &wanted) != nil {
		return nil, errNoPatch
	}
	patch := map[string]jsontext.Value{}
	for name := range old {
		if wanted[name] == nil {
			patch[name] = jsontext.Value("null")
		}
	}
	for name, value := range wanted {
		change, err := difference(old[name], value, depth+1)
		if err != nil {
			return nil, err
		}
		if change != nil {
			patch[name] = change
		}
	}
	return json.Marshal(patch, json.Deterministic(true))
}
