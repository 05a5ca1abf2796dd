package main

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

// upstreamCmd is an MCP server that does next to nothing, so that a ratio to
// direct calls shows the whole of Holdpoint's cost.
type upstreamCmd struct{}

func (upstreamCmd) Run(ctx context.Context) error {
	return driver.Listen(ctx, driver.Upstream(toolList(), runTool))
}

func runTool(_ context.Context, tool string, arguments jsontext.Value) string {
	if tool == "held" {
		return fmt.Sprintf(`{"content":[],"structuredContent":{"received_at":%d}}`, time.Now().UnixMicro())
	}
	return `{"content":[{"type":"text","text":"done"}],"structuredContent":` + string(arguments) + `}`
}

func toolList() []string {
	const rest = `"annotations":{"destructiveHint":false},"inputSchema":{"type":"object","required":["amount"],"properties":` +
		`{"amount":{"type":"number"},"card":{"type":"string"},"origin":{"type":"string"},"lines":{"type":"array"}}}`
	tools := []string{"echo", "redacted", "limited", "held"}
	for i := range ruleCount {
		tools = append(tools, fmt.Sprintf("other_%d", i))
	}
	for i, name := range tools {
		tools[i] = `{"name":"` + name + `",` + rest + `}`
	}
	return tools
}
