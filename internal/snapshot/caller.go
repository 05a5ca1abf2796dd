package snapshot

import (
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Caller is a live key with its user and agent, as of one version of the workspace.
type Caller struct {
	Workspace *Workspace
	User      *User
	Agent     *Agent
	Key       *policy.Key
	ExpiresAt *time.Time
}

func (c *Caller) live() bool {
	return c != nil && (c.ExpiresAt == nil || time.Now().Before(*c.ExpiresAt))
}

// Call returns the input of the admission decision for one of the caller's calls, without its arguments.
func (c *Caller) Call(server *Server, tool *Served, door policy.Door, threadID string) *policy.Call {
	call := &policy.Call{
		Workspace: c.Workspace.Policy, User: c.User.Policy, Agent: c.Agent.Policy, Key: c.Key,
		Server: server.Policy, Source: tool.Source.Policy, Tool: tool.Policy(),
		Door: door, ThreadID: threadID, Now: time.Now(),
	}
	call.Standing = c.Standing(call)
	return call
}

// Reaches reports whether the caller's lists and ceilings let it call the tool.
func (c *Caller) Reaches(server *Server, source *Source, tool *policy.Tool) bool {
	return policy.Reachable(&policy.Call{
		Workspace: c.Workspace.Policy, User: c.User.Policy, Agent: c.Agent.Policy, Key: c.Key,
		Server: server.Policy, Source: source.Policy, Tool: tool,
	})
}

// Server returns the server of that name if the caller may connect to it.
func (c *Caller) Server(name string) *Server {
	server := c.Workspace.Servers[name]
	if server == nil || !server.Policy.Admits(c.User.Policy) || len(c.Key.Servers) > 0 && !slices.Contains(c.Key.Servers, name) {
		return nil
	}
	return server
}

// Tools returns the server's tools that the caller may call, sorted by name.
func (c *Caller) Tools(server *Server) []*Served {
	tools := make([]*Served, 0, len(server.Tools))
	for _, tool := range server.Tools {
		if c.Reaches(server, tool.Source, &tool.bare) {
			tools = append(tools, tool)
		}
	}
	return tools
}

// standingKey finds the answers that could cover a call. Seeds may hold wildcards, so they go under no tool.
type standingKey struct {
	store.UserAgent
	source, tool, keyID, threadID string
}

func keyOf(a *store.StandingAnswer) standingKey {
	key := standingKey{UserAgent: store.UserAgent{UserID: a.UserID, AgentID: a.AgentID}}
	if a.Kind != store.StandingSeed {
		key.source, key.tool, key.keyID, key.threadID = a.Source, a.Tool, a.KeyID, a.ThreadID
	}
	return key
}

// HasAnswered reports whether the caller's user has answered for its agent, and so has a copy of its seeds.
func (c *Caller) HasAnswered() bool {
	return c.Workspace.answered[store.UserAgent{UserID: c.User.ID, AgentID: c.Agent.ID}]
}

// Standing returns the earlier answers of the caller's user that could cover the call.
func (c *Caller) Standing(call *policy.Call) policy.Standing {
	if !c.HasAnswered() {
		return policy.Standing{}
	}
	standing := policy.Standing{Answered: true}
	key := standingKey{UserAgent: store.UserAgent{UserID: c.User.ID, AgentID: c.Agent.ID}}
	for _, seed := range c.Workspace.standing[key] {
		if (policy.ToolRef{Source: seed.Source, Tool: seed.Tool}).Matches(call.Source.Name, call.Tool.Name) {
			standing.AutoApprove = append(standing.AutoApprove, policy.AutoApprove{ID: seed.ID})
		}
	}
	key.source, key.tool = call.Source.Name, call.Tool.Name
	for _, entry := range c.Workspace.standing[key] {
		standing.AutoApprove = append(standing.AutoApprove, policy.AutoApprove{ID: entry.ID, Arguments: entry.Arguments, Free: entry.Free})
	}
	key.keyID, key.threadID = c.Key.ID, call.ThreadID
	for _, window := range c.Workspace.standing[key] {
		if call.Now.Before(*window.ExpiresAt) {
			standing.Window = window.ID
		}
	}
	return standing
}
