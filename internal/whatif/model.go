package whatif

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/policy"
)

// Caller is who makes a call, and how.
type Caller struct {
	User   string `json:"user,omitempty" doc:"An email address."`
	Agent  string `json:"agent,omitempty" doc:"May be left out when there is at most one."`
	Server string `json:"server,omitempty" doc:"May be left out when only one serves the tool."`

	Door         policy.Door `json:"door,omitempty" doc:"rest by default."`
	ThreadID     string      `json:"thread_id,omitempty"`
	WorkflowStep bool        `json:"workflow_step,omitzero"`
	Key          *Key        `json:"key,omitzero" doc:"By default, a key that is not narrowed."`
	At           string      `json:"at,omitempty" format:"date-time" doc:"What conditions read as now."`
}

// Key is a key that exists, which then also gives the user and the agent, or else how an imagined one is narrowed.
type Key struct {
	ID      string           `json:"id,omitempty"`
	Servers []string         `json:"servers,omitempty"`
	Tools   []string         `json:"tools,omitempty"`
	Ceiling policy.Behaviour `json:"ceiling,omitempty"`
	Surface policy.Surface   `json:"surface,omitempty"`
}

// Call is a call to judge.
type Call struct {
	Caller

	Tool      string         `json:"tool" doc:"A served name, such as files__write_file."`
	Arguments jsontext.Value `json:"arguments,omitzero"`
}

const (
	reasonToolNotFound = "tool_not_found"

	// imaginedKey is the id of a key that does not exist.
	imaginedKey = "example"
)

var doors = []policy.Door{
	policy.DoorREST, policy.DoorMCP, policy.DoorScript, policy.DoorWorkflow, policy.DoorPlayground, policy.DoorA2A, policy.DoorAGUI,
}

// model is a configuration, compiled as far as the calls so far have needed. It serves one request.
type model struct {
	*config.World

	// live gives keys, standing answers and served names. It is nil offline.
	live *snapshot.Workspace

	// alone is a source whose tools are judged with no server when the call names none.
	alone string

	// guess lets a source whose tools are unknown have any tool, with no annotations.
	guess bool

	sources map[string]*policy.Source
	servers map[string]*policy.Server
	tools   map[policy.ToolRef]*policy.Tool
}

func newModel(world *config.World, live *snapshot.Workspace) *model {
	return &model{
		World: world, live: live,
		sources: map[string]*policy.Source{}, servers: map[string]*policy.Server{}, tools: map[policy.ToolRef]*policy.Tool{},
	}
}

func lookup[D config.Doc](m *model, kind config.Kind, name string) (D, error) {
	doc, ok := m.Docs[kind.Ref(name)].(D)
	if !ok {
		return doc, notFound(string(kind), name)
	}
	return doc, nil
}

func (m *model) names(kind config.Kind) (names []string) {
	for _, ref := range m.Refs() {
		if ref.Kind == kind {
			names = append(names, ref.Name)
		}
	}
	return names
}

// input returns what the admission decision would read of the call.
func (m *model) input(call Call) (*policy.Call, error) {
	in := &policy.Call{
		Workspace: m.Settings().Policy(), Arguments: call.Arguments, Door: cmp.Or(call.Door, policy.DoorREST),
		ThreadID: call.ThreadID, WorkflowStep: call.WorkflowStep, Now: time.Now(),
	}
	if call.At != "" && in.Now.UnmarshalText([]byte(call.At)) != nil {
		return nil, invalid("at must be a time such as 2030-01-07T09:00:00Z.")
	}
	if !slices.Contains(doors, in.Door) {
		return nil, invalid("door must be one of %v.", doors)
	}
	if err := m.identify(in, call.Caller); err != nil {
		return nil, err
	}
	if err := m.route(in, call.Server, call.Tool); err != nil {
		return nil, err
	}
	if m.live != nil {
		caller := snapshot.Caller{Workspace: m.live, User: m.live.Users[in.User.Email], Agent: m.live.Agents[in.Agent.Name], Key: in.Key}
		if caller.User != nil && caller.Agent != nil {
			in.Standing = caller.Standing(in)
		}
	}
	return in, nil
}

// identify fills in the user, the agent and the key. With no user named, the caller is a member of no group.
func (m *model) identify(in *policy.Call, caller Caller) error {
	in.User, in.Agent, in.Key = &policy.User{Role: policy.RoleMember}, &policy.Agent{}, &policy.Key{ID: imaginedKey}
	if key := caller.Key; key != nil {
		if key.Ceiling != "" && !key.Ceiling.Valid() {
			return invalid("key.ceiling must be read, write or delete.")
		}
		in.Key = &policy.Key{ID: cmp.Or(key.ID, imaginedKey), Servers: key.Servers, Tools: key.Tools, Ceiling: key.Ceiling, Surface: key.Surface}
		if m.live != nil && m.live.Callers[key.ID] != nil {
			in.Key = m.live.Callers[key.ID].Key
		}
	}
	if caller.User != "" {
		user, err := lookup[*config.User](m, config.KindUser, caller.User)
		if err != nil {
			return err
		}
		in.User = user.Policy("")
	}
	if caller.Agent == "" {
		agents := m.names(config.KindAgent)
		switch len(agents) {
		case 0:
			return nil
		case 1:
			caller.Agent = agents[0]
		default:
			return invalid("Name the agent: one of %s.", strings.Join(agents, ", "))
		}
	}
	agent, err := lookup[*config.Agent](m, config.KindAgent, caller.Agent)
	if err == nil {
		in.Agent = agent.Policy()
	}
	return err
}

// route fills in the server, the source and the tool.
func (m *model) route(in *policy.Call, serverName, name string) error {
	var servers []*config.Server
	switch {
	case serverName != "":
		server, err := lookup[*config.Server](m, config.KindServer, serverName)
		if err != nil {
			return err
		}
		servers = append(servers, server)
	case m.alone != "":
		servers = append(servers, &config.Server{Sources: []string{m.alone}, Unprefixed: m.alone, OnPause: policy.OnPauseHold})
	default:
		for _, candidate := range m.names(config.KindServer) {
			server, _ := lookup[*config.Server](m, config.KindServer, candidate)
			servers = append(servers, server)
		}
	}
	var serving []string
	for _, server := range servers {
		ref, served := m.realName(server, name)
		if !slices.Contains(server.Sources, ref.Source) || !server.Selects(ref.Source, ref.Tool) {
			continue
		}
		found, err := m.place(in, server, ref)
		if err != nil {
			return err
		}
		if found {
			in.Tool.Served, serving = served, append(serving, server.Name)
		}
	}
	switch {
	case len(serving) == 0 && serverName != "":
		return fault.New(fault.NotFound, reasonToolNotFound, "Server %q has no tool %.200q.", serverName, name)
	case len(serving) == 0:
		return fault.New(fault.NotFound, reasonToolNotFound, "No server has a tool %.200q. Tools are named source__tool.", name)
	case len(serving) > 1:
		return invalid("More than one server has that tool. Name the server.")
	}
	return nil
}

// realName returns the tool that a name stands for on the server, and the name that agents see.
func (m *model) realName(server *config.Server, name string) (ref policy.ToolRef, served string) {
	if m.live != nil && m.live.Servers[server.Name] != nil {
		if tool := m.live.Servers[server.Name].Tool(name); tool != nil {
			return policy.ToolRef{Source: tool.Source.Doc.Name, Tool: tool.Def.Name}, tool.Name
		}
	}
	if src, tool, prefixed := strings.Cut(name, snapshot.Separator); prefixed {
		return policy.ToolRef{Source: src, Tool: tool}, name
	}
	return policy.ToolRef{Source: server.Unprefixed, Tool: name}, name
}

// place points the call at the server's tool, and reports whether the source has it.
func (m *model) place(in *policy.Call, server *config.Server, ref policy.ToolRef) (bool, error) {
	src, err := lookup[*config.Source](m, config.KindSource, ref.Source)
	if err != nil {
		return false, err
	}
	tool, _ := remember(m.tools, ref, func() (*policy.Tool, error) { return m.compileTool(src, ref.Tool), nil })
	if tool == nil {
		return false, nil
	}
	in.Tool = new(*tool)
	if in.Source, err = remember(m.sources, src.Name, src.Policy); err != nil {
		return false, err
	}
	in.Server, err = remember(m.servers, server.Name, server.Policy)
	return true, err
}

// compileTool returns nil for a tool that the source lacks or could not serve.
func (m *model) compileTool(src *config.Source, name string) *policy.Tool {
	listed, known := m.Tools[src.Name]
	if !known && m.guess {
		return src.PolicyTool(&source.Tool{Name: name})
	}
	i := slices.IndexFunc(listed, func(def *source.Tool) bool { return def.Name == name && def.Problem == "" })
	if i < 0 {
		return nil
	}
	tool := src.PolicyTool(listed[i])
	var err error
	if tool.Schema, err = policy.CompileSchema(listed[i].InputSchema); err != nil {
		return nil
	}
	return tool
}

func remember[K comparable, V any](known map[K]V, key K, build func() (V, error)) (V, error) {
	if value, ok := known[key]; ok {
		return value, nil
	}
	value, err := build()
	if err == nil {
		known[key] = value
	}
	return value, err
}
