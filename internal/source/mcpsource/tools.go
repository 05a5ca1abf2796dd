package mcpsource

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	maxTools     = 10_000
	maxListBytes = 64 << 20
)

// Tools asks for every page of the server's tools, with the owner's credential.
func (s *Source) Tools(ctx context.Context) ([]source.Tool, error) {
	return withSession(ctx, s, "", func(on *session) ([]source.Tool, error) { return on.tools(ctx) })
}

func (c *session) tools(ctx context.Context) ([]source.Tool, error) {
	var (
		tools  []source.Tool
		size   int
		places = map[string]int{}
		params = jsontext.Value("{}")
	)
	for cursors := map[string]bool{}; ; {
		result, err := c.ask(ctx, "tools/list", params)
		if refusal, ok := errors.AsType[*source.RPCError](err); ok && c.offers.Tools == nil && refusal.Code == mcpwire.CodeMethodNotFound {
			return nil, nil // a server of resources or prompts alone
		}
		if err != nil {
			return nil, err
		}
		var page struct {
			Tools []jsontext.Value `json:"tools"`
			Next  string           `json:"nextCursor"`
		}
		if json.Unmarshal(result, &page, mcpwire.Lenient) != nil {
			return nil, errUnreadable
		}

		for _, raw := range page.Tools {
			tool := parseTool(raw, len(tools))
			if first, twice := places[tool.Name]; twice {
				tools[first].Problem = "the server lists more than one tool with this name"
				continue
			}
			places[tool.Name] = len(tools)
			tools = append(tools, tool)
		}
		size += len(result)
		switch {
		case len(tools) > maxTools || size > maxListBytes:
			return nil, fmt.Errorf("the server lists more than %d tools or %d MiB", maxTools, maxListBytes>>20)
		case page.Next == "":
			return tools, nil
		case cursors[page.Next] || len(cursors) > maxTools:
			return nil, errors.New("the server's list of tools never ends")
		}
		cursors[page.Next] = true
		params = mcpwire.JSON(map[string]string{"cursor": page.Next})
	}
}

type listedTool struct {
	Name         string         `json:"name"`
	Title        string         `json:"title"`
	Description  string         `json:"description"`
	InputSchema  jsontext.Value `json:"inputSchema"`
	OutputSchema jsontext.Value `json:"outputSchema"`
	Annotations  jsontext.Value `json:"annotations"`
	Execution    struct {
		TaskSupport string `json:"taskSupport"`
	} `json:"execution"`
}

// hints has every annotation that MCP defines, because clients refuse a whole list in which one has the wrong type.
type hints struct {
	Title       string `json:"title"`
	ReadOnly    bool   `json:"readOnlyHint"`
	Destructive *bool  `json:"destructiveHint"`
	Idempotent  bool   `json:"idempotentHint"`
	OpenWorld   bool   `json:"openWorldHint"`
}

// parseTool always returns a tool with a name and a schema, and with a Problem if it cannot be served.
func parseTool(raw jsontext.Value, position int) source.Tool {
	tool := source.Tool{
		Name:        mcpwire.NameOf("tools/call", raw),
		InputSchema: jsontext.Value(`{"type":"object"}`),
		Behaviour:   policy.BehaviourDelete,
	}
	if tool.Name == "" {
		tool.Name, tool.Problem = fmt.Sprintf("unnamed_%d", position+1), "the tool has no name"
		return tool
	}

	var (
		listed listedTool
		said   hints
		root   struct {
			Type string `json:"type"`
		}
	)
	switch {
	case json.Unmarshal(raw, &listed) != nil:
		tool.Problem = "the tool's description is not valid MCP"
	case present(listed.InputSchema) && (json.Unmarshal(listed.InputSchema, &root) != nil || (root.Type != "object" && root.Type != "")):
		tool.Problem = "the tool's input schema does not describe an object"
	case present(listed.Annotations) && json.Unmarshal(listed.Annotations, &said) != nil:
		tool.Problem = "the tool's annotations have the wrong types"
	case listed.Execution.TaskSupport == "required":
		tool.Problem = "the tool runs only as an MCP task, which Holdpoint does not start on a source"
	}
	tool.Title, tool.Description = listed.Title, listed.Description
	if tool.Problem != "" {
		return tool
	}

	if present(listed.InputSchema) {
		tool.InputSchema = listed.InputSchema
	}
	if listed.OutputSchema.Kind() == '{' {
		tool.OutputSchema = listed.OutputSchema
	}
	if present(listed.Annotations) {
		tool.Annotations = listed.Annotations
	}
	if said.ReadOnly {
		tool.Behaviour = policy.BehaviourRead
	} else if said.Destructive != nil && !*said.Destructive {
		tool.Behaviour = policy.BehaviourWrite
	}
	return tool
}

func present(v jsontext.Value) bool { return v != nil && v.Kind() != 'n' }
