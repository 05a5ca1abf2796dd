package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

func refusedEdit(format string, args ...any) error {
	return fault.New(fault.Invalid, "edit_refused", format, args...)
}

// revise applies an approval's edits or form values. A new revision voids every earlier approval of the call.
func (d *deciding) revise(ctx context.Context) error {
	switch {
	case d.answer.Decision != Approve:
		return nil
	case d.Kind == store.GateForm:
		return d.fillForm(ctx)
	case given(d.answer.Arguments):
		return d.edit(ctx)
	}
	return nil
}

func (d *deciding) edit(ctx context.Context) error {
	patch := d.answer.Arguments
	shown, err := d.GateArguments(ctx, d.ID)
	if err != nil {
		return err
	}
	meant, err := policy.MergePatch(shown, patch)
	if err != nil || patch.Kind() != '{' {
		return refusedEdit("The edits must be a JSON object without repeated keys: a merge patch on the arguments.")
	}
	if d.edited, err = policy.Diff(shown, meant); len(d.edited) == 0 {
		return err
	}
	if err := d.refuseStandIns(shown, meant); err != nil {
		return err
	}
	request, err := readRequest(ctx, d.Queries, d.CallID)
	if err != nil {
		return err
	}
	if request.Arguments, err = policy.MergePatch(orEmpty(request.Arguments), patch); err != nil {
		return err
	}
	request.Edits = append(request.Edits, patch)
	decision, err := d.tryArguments(request.Arguments)
	if err != nil {
		return err
	}
	if undone, err := policy.Diff(meant, decision.Arguments); err != nil || len(undone) > 0 {
		return refusedEdit("With these edits a rule would rewrite %s, so the tool would not get what you approved.", strings.Join(undone, ", "))
	}
	d.call.Edited = slices.Compact(slices.Sorted(slices.Values(append(d.call.Edited, d.edited...))))
	return d.storeRevision(ctx, request, decision)
}

// refuseStandIns keeps an edit that was made on a copy of the preview from sending the preview's own
// stand-ins for hidden and cut values to the tool.
func (d *deciding) refuseStandIns(shown, meant jsontext.Value) error {
	masked, err := policy.Diff(shown, d.card.Shown.JSON)
	if err != nil {
		return err
	}
	unlikePreview, err := policy.Diff(meant, d.card.Shown.JSON)
	for _, path := range masked {
		if !slices.ContainsFunc(unlikePreview, func(other string) bool { return overlaps(path, other) }) {
			return refusedEdit("The edits would replace %s with the preview's stand-in for it. Leave it out, or give its real value.", path)
		}
	}
	return err
}

// overlaps reports whether two dotted paths are equal or one leads into the other.
func overlaps(a, b string) bool {
	return strings.HasPrefix(a+".", b+".") || strings.HasPrefix(b+".", a+".")
}

func (d *deciding) fillForm(ctx context.Context) error {
	values := orEmpty(d.answer.Values)
	schema, err := policy.CompileSchema(d.card.Pause.Form)
	if err == nil {
		err = schema.Validate(values)
	}
	if err != nil {
		return fault.New(fault.Invalid, "invalid_values", "The values do not fit the form: %v", err)
	}
	if isQuestion(d.call) {
		return d.SetCallResult(ctx, d.CallID, slices.Concat([]byte(`{"content":[],"structuredContent":`), values, []byte(`}`)))
	}
	if d.call.InFlight() {
		d.card.Values = values
		if d.Card, err = encode(d.card); err != nil {
			return err
		}
		return d.ReviseGate(ctx, d.Gate, nil)
	}
	request, err := readRequest(ctx, d.Queries, d.CallID)
	if err != nil {
		return err
	}
	if request.Arguments, err = policy.FillForm(request.Arguments, d.card.Pause.Form, values); err != nil {
		return fault.New(fault.Invalid, "invalid_values", "The values do not fit the form: %v", err)
	}
	decision, err := d.tryArguments(request.Arguments)
	if err != nil {
		return err
	}
	return d.storeRevision(ctx, request, decision)
}

// tryArguments checks that nothing would refuse the call with these arguments once it is approved.
// Rates and webhooks are left to the admission that follows the approval.
func (d *deciding) tryArguments(arguments jsontext.Value) (policy.Decision, error) {
	a := &admission{row: *d.call, caller: d.workspace.Callers[d.call.KeyID], request: stored{Arguments: arguments}}
	if a.caller == nil || !a.findTool() {
		return policy.Decision{}, refusedEdit("The call's key or tool is gone, so the call can no longer run.")
	}
	decision := policy.Evaluate(a.input, policy.Facts{PassHolds: true, Approved: true, Offline: true})
	if decision.Verdict == policy.Deny {
		return decision, refusedEdit("With these values the call would be denied (%s). %s", decision.Reason, decision.Message)
	}
	return decision, nil
}

func (d *deciding) storeRevision(ctx context.Context, request *stored, decision policy.Decision) error {
	d.call.Revision++
	d.Revision, d.card.Changed = d.call.Revision, decision.Changed
	if len(d.edited) > 0 {
		// The link was built from the arguments as they were.
		d.card.Pause.Link = ""
	}
	if err := d.card.show(d.Queries, d.Gate, decision.Arguments); err != nil {
		return err
	}
	data, err := encode(request)
	if err != nil {
		return err
	}
	if err := d.SetCallRequest(ctx, d.CallID, data); err != nil {
		return err
	}
	return d.ReviseGate(ctx, d.Gate, decision.Arguments)
}

func orEmpty(object jsontext.Value) jsontext.Value {
	if given(object) {
		return object
	}
	return jsontext.Value("{}")
}
