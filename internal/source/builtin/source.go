package builtin

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/script"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/httpcall"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
	"github.com/holdpoint/holdpoint/policy"
)

// Source is one built-in.
type Source struct {
	tools []tool

	// check and close may be nil.
	check func() error
	close func()
}

type tool struct {
	source.Tool
	run func(context.Context, *source.Request) (source.Result, error)
}

// Open returns the built-in that a spec names. Only Memory uses memories, and only Workflow Builder drafter.
func Open(spec Spec, memories Memories, drafter Drafter) (*Source, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	switch spec.Kind {
	case Files:
		root := files(spec.Root)
		return &Source{tools: root.tools(), check: root.check}, nil
	case Memory:
		return &Source{tools: memory{memories}.tools()}, nil
	case WorkflowBuilder:
		return &Source{tools: []tool{draftTool(drafter)}}, nil
	case HTTPClient:
		// The caller picks the address, so that an admin made the source is no reason to lift the guard.
		net := netguard.New(netguard.Options{Allow: spec.AllowPrivate})
		client, err := httpcall.New(net, httpcall.Settings{})
		return &Source{tools: []tool{httpTool(client)}, close: net.Close}, err
	default:
		return &Source{tools: []tool{{script.Tool("run"), func(ctx context.Context, call *source.Request) (source.Result, error) {
			return script.CallAsTool(ctx, call.Arguments, call.Door)
		}}}}, nil
	}
}

// Tools returns the built-in's fixed list.
func (s *Source) Tools(context.Context) ([]source.Tool, error) {
	if s.check != nil {
		if err := s.check(); err != nil {
			return nil, err
		}
	}
	tools := make([]source.Tool, len(s.tools))
	for i, t := range s.tools {
		tools[i] = t.Tool
	}
	return tools, nil
}

// Call runs one tool.
func (s *Source) Call(ctx context.Context, call *source.Request) (source.Result, error) {
	i := slices.IndexFunc(s.tools, func(t tool) bool { return t.Name == call.Tool.Name })
	if i < 0 {
		return source.Result{}, httpcall.NotSent("the built-in has no such tool")
	}
	return s.tools[i].run(ctx, call)
}

// Close drops idle connections.
func (s *Source) Close() error {
	if s.close != nil {
		s.close()
	}
	return nil
}

// refusal is a tool's own answer that it did not do what was asked. It becomes a result, not an error.
type refusal string

func (r refusal) Error() string { return string(r) }

// define makes a tool of a function on its arguments. properties and required are the insides of the schema's keywords.
func define[In any](name string, behaviour policy.Behaviour, description, properties, required string,
	run func(context.Context, source.Caller, In) (source.Result, error),
) tool {
	return tool{
		Tool: source.Tool{
			Name: name, Description: description, Behaviour: behaviour, Annotations: toolkit.Annotations(behaviour),
			InputSchema: jsontext.Value(`{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`),
		},
		run: func(ctx context.Context, call *source.Request) (source.Result, error) {
			var in In
			if json.Unmarshal(call.Arguments, &in, json.RejectUnknownMembers(true)) != nil {
				return source.Result{}, httpcall.BadArguments("the arguments do not fit the tool's schema")
			}
			result, err := run(ctx, call.Caller, in)
			if reason, ok := errors.AsType[refusal](err); ok {
				return toolkit.Failure(string(reason)), nil
			}
			return result, err
		},
	}
}
