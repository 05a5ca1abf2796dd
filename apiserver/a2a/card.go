package a2a

import (
	"cmp"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/version"
	"github.com/holdpoint/holdpoint/turns"
)

// card describes the agent to its own key, in a form that clients of both versions read. Its skills are that key's tools.
func (d *Door) card(c *gin.Context) {
	caller := auth.CallerOf(c)
	agent := caller.Agent.Doc
	address := d.Guard.URL(pathPrefix + agent.Name)
	takes := "Send text, or one tool call"
	if agent.Model.URL == "" {
		takes = "Send one tool call"
	}
	modes := []string{"text/plain", "application/json"}
	card := &a2a.AgentCard{
		Name: agent.Name, Version: version.Name, DefaultInputModes: modes, DefaultOutputModes: modes,
		Description: "An agent whose tool calls may wait for a person. " + takes + ` as {"tool": "<skill id>", "arguments": {}}.`,
		SupportedInterfaces: []*a2a.AgentInterface{
			{URL: address, ProtocolBinding: a2a.TransportProtocolJSONRPC, ProtocolVersion: a2a.Version},
			{URL: address, ProtocolBinding: a2a.TransportProtocolJSONRPC, ProtocolVersion: a2av0.Version},
		},
		Capabilities:         a2a.AgentCapabilities{Streaming: true},
		SecuritySchemes:      a2a.NamedSecuritySchemes{"key": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer", Description: "The agent's key."}},
		SecurityRequirements: a2a.SecurityRequirementsOptions{{"key": {}}},
		Skills:               []a2a.AgentSkill{},
	}
	if server, err := turns.ServerOf(caller, ""); err == nil {
		for _, tool := range turns.Tools(caller, server) {
			card.Skills = append(card.Skills, a2a.AgentSkill{
				ID: tool.Name, Name: cmp.Or(tool.Def.Title, tool.Def.Name), Description: cmp.Or(tool.Def.Description, tool.Def.Name),
				Tags: []string{tool.Source.Doc.Name, string(tool.Behaviour())},
			})
		}
	}
	c.Header("Cache-Control", "no-store")
	a2asrv.NewAgentCardHandler(a2av0.NewStaticAgentCardProducer(card)).ServeHTTP(c.Writer, c.Request)
}
