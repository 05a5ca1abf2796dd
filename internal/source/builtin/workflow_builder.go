package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
	"github.com/holdpoint/holdpoint/policy"
)

// Drafter keeps the workflow definitions that agents write, for their users to publish.
type Drafter interface {
	// Draft checks and stores a definition, and returns where its user reviews it. What is wrong with it is a fault.
	Draft(ctx context.Context, who source.Caller, definition string) (url string, err error)
}

const draftHelp = "Drafts a workflow for your user to review. Nothing can run it until they publish it: give them the url. " +
	"The definition is YAML with name, server, nodes, and optionally description, input (a JSON Schema) and output. " +
	"Nodes run in order. Each has an id and one of: tool (with arguments), approval: {approvers, title, show}, form: {schema}, " +
	"branch: [{when, next}], parallel: [{nodes}], for_each: {items, nodes}, wait: 10m, script (JavaScript, with arguments). " +
	"next, on_denied, on_expired and on_failed name a later node, or end. " +
	`A string that starts with = is CEL over input, steps.<id>, item and index, such as "=steps.order.total".`

type draftArguments struct {
	Definition string `json:"definition"`
}

func draftTool(drafter Drafter) tool {
	return define("draft", policy.BehaviourWrite, draftHelp, `"definition":{"type":"string","maxLength":262144}`, `"definition"`,
		func(ctx context.Context, who source.Caller, in draftArguments) (source.Result, error) {
			url, err := drafter.Draft(ctx, who, in.Definition)
			wrong, refused := errors.AsType[*fault.Error](err)
			if !refused {
				return toolkit.Data(map[string]string{"status": "draft", "url": url}, false), err
			}
			text := wrong.Message
			for _, detail := range wrong.Details[min(1, len(wrong.Details)):] {
				text += fmt.Sprintf("\n%s: %s", detail.Field, detail.Message)
			}
			return source.Result{}, refusal(text)
		})
}
