package workflows

import (
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// The search attributes by which an operator finds a gate in Temporal UI.
var (
	WorkspaceAttribute  = temporal.NewSearchAttributeKeyKeyword("HoldpointWorkspace")
	ToolAttribute       = temporal.NewSearchAttributeKeyKeyword("HoldpointTool")
	AgentAttribute      = temporal.NewSearchAttributeKeyKeyword("HoldpointAgent")
	StatusAttribute     = temporal.NewSearchAttributeKeyKeyword("HoldpointStatus")
	CallStatusAttribute = temporal.NewSearchAttributeKeyKeyword("HoldpointCallStatus")

	Attributes = []temporal.SearchAttributeKeyKeyword{WorkspaceAttribute, ToolAttribute, AgentAttribute, StatusAttribute, CallStatusAttribute}
)

// GateAttributes returns the search attributes that a gate's workflow starts with.
func GateAttributes(input *holdpointv1.GateInput) temporal.SearchAttributes {
	return temporal.NewSearchAttributes(
		WorkspaceAttribute.ValueSet(input.GetWorkspace()), ToolAttribute.ValueSet(input.GetTool()), AgentAttribute.ValueSet(input.GetAgent()),
		StatusAttribute.ValueSet(statusWord(holdpointv1.GateStatus_GATE_STATUS_PENDING)),
	)
}

// showOutcome makes the outcome searchable. A workflow that started without attributes runs in a namespace that has none.
func (g *gate) showOutcome(ctx workflow.Context) error {
	if !workflow.GetTypedSearchAttributes(ctx).ContainsKey(StatusAttribute) {
		return nil
	}
	return workflow.UpsertTypedSearchAttributes(ctx,
		StatusAttribute.ValueSet(statusWord(g.state.GetStatus())), CallStatusAttribute.ValueSet(g.state.GetCallStatus()))
}

func statusWord(status holdpointv1.GateStatus) string {
	return strings.ToLower(strings.TrimPrefix(status.String(), "GATE_STATUS_"))
}
