package config

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/robfig/cron/v3"

	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/script"
	"github.com/holdpoint/holdpoint/policy"
)

// cronFields is the number of fields in a crontab line.
const cronFields = 5

// Workflow is an authored plan whose steps call the tools of one server.
type Workflow struct {
	Name string `json:"name" doc:"Runs are started by it. It cannot be changed later."`

	Owner  string `json:"owner,omitempty" doc:"The email address of a user, who manages it beside the admins. Scheduled runs are theirs."`
	Server string `json:"server" doc:"The server whose tools the steps call."`

	AsTool   bool      `json:"as_tool,omitzero" doc:"Lists the workflow among its server's tools."`
	Schedule *Schedule `json:"schedule,omitzero" doc:"Starts runs by itself. Give cron or every."`
	flow.Definition
}

// Schedule starts runs at the times of a crontab line, or at an interval.
type Schedule struct {
	Cron     string          `json:"cron,omitempty" doc:"A crontab line of five fields, such as 0 9 * * MON-FRI."`
	TimeZone string          `json:"time_zone,omitempty" doc:"The zone of cron, such as Europe/Paris. The default is UTC."`
	Every    policy.Duration `json:"every,omitzero" doc:"An interval of at least 1s."`
	Input    jsontext.Value  `json:"input,omitzero" doc:"The input of each run."`
}

// Ref implements Doc.
func (w *Workflow) Ref() Ref { return KindWorkflow.Ref(w.Name) }

// URLs implements Doc.
func (*Workflow) URLs() []string { return nil }

func (w *Workflow) uses(ref Ref) bool { return ref == KindServer.Ref(w.Server) }

func (w *Workflow) validate(v *validator) {
	if v.name(w.Name); w.Name == flow.StatusTool {
		v.fail("name", "%s is taken by the tool that reports on runs", quote(w.Name))
	}
	v.owner(w.Owner)
	v.exists("server", KindServer, w.Server)
	var plan *flow.Plan
	if !v.saved {
		var problems []flow.Problem
		if plan, problems = flow.Compile(&w.Definition); plan == nil {
			for _, problem := range problems {
				v.fail(problem.Field, "%s", problem.Message)
			}
		} else {
			for _, warning := range plan.Warnings {
				v.warn(warning.Field, "%s", warning.Message)
			}
		}
	}
	if w.Schedule != nil {
		w.validateSchedule(v, plan)
	}
	count := 0
	for at, node := range w.All() {
		if count++; count > flow.MaxNodes {
			return
		}
		w.validateNode(v, at, node, plan != nil)
	}
}

func (w *Workflow) validateNode(v *validator, at string, node *flow.Node, thorough bool) {
	server, _ := v.Docs[KindServer.Ref(w.Server)].(*Server)
	switch {
	case node.Tool != "" && server != nil:
		v.stepTool(at, node, server)
	case node.Approval != nil:
		for _, problem := range node.Approval.Lint(policy.Known{Workspace: v.Settings().Policy(), Owner: w.Owner, Users: v.users}) {
			v.warn(fieldPath(child(at, "approval"), problem.Field), "%s%s", flow.About(node), problem.Message)
		}
	case node.Script != "" && thorough:
		if err := script.Check(node.Script); err != nil {
			v.fail(child(at, "script"), "%s%v", flow.About(node), err)
		}
	}
}

// stepTool checks that the server offers a step's tool, under its source's and its real name or without a prefix.
func (v *validator) stepTool(at string, node *flow.Node, server *Server) {
	field := child(at, "tool")
	var names []string
	for _, name := range server.Sources {
		if src, ok := v.Docs[KindSource.Ref(name)].(*Source); ok && src.Local != nil && strings.HasPrefix(node.Tool, name+"__") {
			v.fail(field, "%sthe tools of source %s run in the agent's own process, so a step cannot call them", flow.About(node), name)
			return
		}
		tools, listed := v.Tools[name]
		if !listed && (name == server.Unprefixed || strings.HasPrefix(node.Tool, name+"__")) {
			v.warn(field, "%sthe tools of source %s are not known yet, so %s was not checked", flow.About(node), name, quote(node.Tool))
			return
		}
		for _, tool := range tools {
			if !server.Selects(name, tool.Name) {
				continue
			}
			if node.Tool == name+"__"+tool.Name || name == server.Unprefixed && node.Tool == tool.Name {
				for _, warning := range node.LintArguments(tool.InputSchema) {
					v.warn(child(at, "arguments"), "%s", warning)
				}
				return
			}
			names = append(names, name+"__"+tool.Name)
		}
	}
	v.fail(field, "%sserver %s has no tool %s%s", flow.About(node), server.Name, quote(node.Tool), v.suggest(node.Tool, names))
}

func (w *Workflow) validateSchedule(v *validator, plan *flow.Plan) {
	s := w.Schedule
	if w.Owner == "" {
		v.fail("owner", "is missing; scheduled runs are made as the owner")
	}
	switch {
	case (s.Cron == "") == (s.Every == 0):
		v.fail("schedule", "give exactly one of cron and every")
	case s.Cron == "" && s.Every.Std() < time.Second:
		v.fail("schedule.every", "must be at least 1s")
	case s.Cron == "":
	case len(strings.Fields(s.Cron)) != cronFields || strings.Contains(s.Cron, "="):
		v.fail("schedule.cron", `must have five fields, such as "0 9 * * MON-FRI"`)
	default:
		if _, err := cron.ParseStandard(s.Cron); err != nil {
			v.fail("schedule.cron", "%.200s", err)
		}
	}
	if _, err := time.LoadLocation(s.TimeZone); err != nil || s.TimeZone == "Local" {
		v.fail("schedule.time_zone", "%s is not a zone such as Europe/Paris", quote(s.TimeZone))
	}
	if plan != nil {
		if _, err := plan.Accept(s.Input); err != nil {
			v.fail("schedule.input", "%v", err)
		}
	}
}

// workflowTools returns the workflows of the server that is being validated, for its rules to name.
func (v *validator) workflowTools() (tools []*policy.Tool) {
	for _, name := range v.names[KindWorkflow] {
		if v.Docs[KindWorkflow.Ref(name)].(*Workflow).uses(v.ref) {
			tools = append(tools, &policy.Tool{Name: name})
		}
	}
	return tools
}
