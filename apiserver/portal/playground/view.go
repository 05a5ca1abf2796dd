package playground

import (
	"cmp"
	"maps"
	"net/url"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/schemaform"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/turns"
)

var errGone = fault.New(fault.Unauthenticated, "unauthenticated", "Sign in again.")

// view is the page as its address asks for it.
type view struct {
	person *identity.Person

	// servers and agents are what the person may choose from. Only an admin has a choice of agent.
	servers, agents []string
	server          *snapshot.Server
	agent           *config.Agent

	// caller has the person's internal key, and is nil until they first send something to this agent.
	caller *snapshot.Caller
	tools  []*snapshot.Served

	// tool is the one whose form is open, or nil.
	tool *snapshot.Served
	form *schemaform.Form

	threadID string
	thread   []*exchange
	recent   []ui.Link
	typed    string
	refusal  *problem.Problem
}

// open reads the address. It changes nothing: the key and the default agent are made by the first message.
func (p *Pages) open(c *gin.Context) (*view, error) {
	v := &view{person: auth.PersonOf(c), threadID: c.Query("thread")}
	w := p.Snapshots.Workspace(v.person.Workspace)
	if w == nil || w.UsersByID[v.person.UserID] == nil {
		return nil, errGone
	}
	user := w.UsersByID[v.person.UserID]
	for _, name := range slices.Sorted(maps.Keys(w.Servers)) {
		if w.Servers[name].Policy.Admits(user.Policy) {
			v.servers = append(v.servers, name)
		}
	}
	if len(v.servers) == 0 {
		return v, nil
	}
	agent := v.choose(w, c.Query("server"), c.Query("agent"))
	v.agent = agent.Doc
	v.tools = turns.Tools(&snapshot.Caller{Workspace: w, User: user, Agent: agent, Key: new(policy.Key)}, v.server)
	if i := slices.IndexFunc(v.tools, func(tool *snapshot.Served) bool { return tool.Name == c.Query("tool") }); i >= 0 {
		v.tool, v.form = v.tools[i], schemaform.New("call", v.tools[i].Def.InputSchema)
	}
	key, err := p.Store.InternalKey(c.Request.Context(), user.ID, agent.ID)
	if err != nil {
		return v, orNone(err)
	}
	v.caller = w.Callers[key.ID]
	return v, nil
}

// choose sets the server and returns the agent. What the person cannot choose gives way to the default.
func (v *view) choose(w *snapshot.Workspace, server, agentName string) *snapshot.Agent {
	var agent *snapshot.Agent
	if v.person.Role.IsAdmin() {
		v.agents, agent = slices.Sorted(maps.Keys(w.Agents)), w.Agents[agentName]
	}
	if agent != nil {
		server = cmp.Or(server, agent.Doc.Server)
	}
	v.server = w.Servers[v.servers[max(slices.Index(v.servers, server), 0)]]
	if agent = cmp.Or(agent, w.Agents[cmp.Or(v.server.Doc.Agent, account.PortalAgent)]); agent != nil {
		return agent
	}
	if len(v.agents) > 0 {
		v.agents = append(v.agents, account.PortalAgent)
	}
	doc := &config.Agent{Name: account.PortalAgent}
	return &snapshot.Agent{Item: &config.Item[*config.Agent]{Doc: doc}, Policy: doc.Policy()}
}

func (v *view) chats() bool { return v.agent.Model.URL != "" }

// link returns a path with the page's choices, of which the pairs replace some.
func (v *view) link(path string, pairs ...string) string {
	query := url.Values{"server": {v.server.Doc.Name}, "agent": {v.agent.Name}, "thread": {v.threadID}}
	if v.tool != nil {
		query.Set("tool", v.tool.Name)
	}
	return ui.WithQuery(path, query, pairs...)
}

func (v *view) toolOptions() []ui.Option {
	options := []ui.Option{{Label: "Choose a tool"}}
	if v.chats() {
		options[0].Label = "None: chat with the agent"
	}
	for _, tool := range v.tools {
		options = append(options, ui.Option{Value: tool.Name})
	}
	return options
}

func (v *view) toolName() string {
	if v.tool == nil {
		return ""
	}
	return v.tool.Name
}
