package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/builtin"
	"github.com/holdpoint/holdpoint/internal/source/registered"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
	"github.com/holdpoint/holdpoint/policy"
)

// Workflow is one version of a workflow's definition.
type Workflow = config.Item[*config.Workflow]

// Runner answers the admitted calls of the tools that stand for workflows.
type Runner interface {
	// StartAsTool starts a run of exactly this version.
	StartAsTool(ctx context.Context, workflow *Workflow, req *source.Request) (source.Result, error)

	// StatusAsTool reports on one of the caller's runs.
	StatusAsTool(ctx context.Context, req *source.Request) (source.Result, error)
}

// SetRunner must be called before any call is admitted.
func (c *Cache) SetRunner(runner Runner) { c.runner = runner }

// Workflow returns the workflow of that name, or nil.
func (w *Workspace) Workflow(name string) *Workflow {
	return config.As[*config.Workflow](w.Items[config.KindWorkflow.Ref(name)])
}

// Workflows returns every workflow, by name.
func (w *Workspace) Workflows() (all []*Workflow) {
	for _, item := range w.Items {
		if workflow := config.As[*config.Workflow](item); workflow != nil {
			all = append(all, workflow)
		}
	}
	slices.SortFunc(all, func(a, b *Workflow) int { return strings.Compare(a.Doc.Name, b.Doc.Name) })
	return all
}

func (w *Workspace) workflowsByServer() map[string][]*Workflow {
	byServer := map[string][]*Workflow{}
	for _, workflow := range w.Workflows() {
		byServer[workflow.Doc.Server] = append(byServer[workflow.Doc.Server], workflow)
	}
	return byServer
}

func sameVersion(a, b *Workflow) bool { return a.ID == b.ID && a.Revision == b.Revision }

var statusTool = source.Tool{
	Name: flow.StatusTool, Behaviour: policy.BehaviourRead,
	Description: "Reports on a workflow run that you started: its status, the approvals that it waits for, and its output once it has ended.",
	InputSchema: jsontext.Value(`{"type":"object","properties":{"run_id":{"type":"string"},` +
		`"wait_seconds":{"type":"integer","minimum":0,"maximum":50,"description":"How long to wait for the run to end."}},` +
		`"required":["run_id"],"additionalProperties":false}`),
}

// withWorkflows returns the server with a tool for each of its workflows, so that an agent's start of a run
// is admitted as any call is. Only those that say as_tool are listed.
func (c *Cache) withWorkflows(plain *Server, workflows []*Workflow) *Server {
	if len(workflows) == 0 {
		return plain
	}
	s := *plain
	s.plain, s.Tools, s.byName = plain, slices.Clone(plain.Tools), maps.Clone(plain.byName)
	listed := false
	for _, workflow := range workflows {
		doc := workflow.Doc
		tier, behaviour := plain.highest(doc)
		def := source.Tool{
			Name: doc.Name, InputSchema: doc.InputSchema(), Behaviour: behaviour,
			Description: strings.TrimSpace(doc.Description + " Starts a workflow and returns its run_id, for " + flow.Source + Separator + flow.StatusTool + "."),
		}
		// An approval binds the source's id, and so the version.
		s.offer(fmt.Sprintf("%s@%d", workflow.ID, workflow.Revision), def, tier, doc.AsTool, func(ctx context.Context, req *source.Request) (source.Result, error) {
			return c.runner.StartAsTool(ctx, workflow, req)
		})
		listed = listed || doc.AsTool
	}
	s.offer(flow.Source, statusTool, policy.TierRead, listed, func(ctx context.Context, req *source.Request) (source.Result, error) {
		return c.runner.StatusAsTool(ctx, req)
	})
	slices.SortFunc(s.Tools, func(a, b *Served) int { return strings.Compare(a.Name, b.Name) })
	return &s
}

func (s *Server) offer(id string, def source.Tool, tier policy.Tier, listed bool, call workflowConn) {
	def.Annotations = toolkit.Annotations(def.Behaviour)
	src := &Source{
		Item:   &config.Item[*config.Source]{ID: id, Doc: &config.Source{Name: flow.Source}},
		Policy: &policy.Source{Name: flow.Source}, Conn: call, Listed: true,
	}
	before := len(s.Tools)
	s.serve(src, newTool(&def, nil))
	if len(s.Tools) > before {
		if s.Tools[before].bare.Tier = tier; !listed {
			s.Tools = s.Tools[:before]
		}
	}
}

// highest returns the highest tier and behaviour that a run could reach. A step whose tool is unknown counts as
// the highest there is, and one that is a script as every tool that the script could call.
func (s *Server) highest(workflow *config.Workflow) (policy.Tier, policy.Behaviour) {
	tiers := []policy.Tier{policy.TierRead, policy.TierAct, policy.TierPrivileged}
	tier, behaviour := policy.TierRead, policy.BehaviourRead
	for _, node := range workflow.All() {
		if node.Tool == "" {
			continue
		}
		reached := []*Served{s.byName[node.Tool]}
		if reached[0] == nil {
			return policy.TierPrivileged, policy.BehaviourDelete
		} else if reached[0].isScript() {
			reached = s.Tools
		}
		for _, tool := range reached {
			tier = tiers[max(slices.Index(tiers, tier), slices.Index(tiers, tool.Tier()))]
			if tool.Behaviour().Exceeds(behaviour) {
				behaviour = cmp.Or(tool.Behaviour(), policy.BehaviourDelete)
			}
		}
	}
	return tier, behaviour
}

func (s *Served) isScript() bool {
	spec := s.Source.Doc.Spec
	return spec.Capability() == string(builtin.CodeRunner) ||
		slices.ContainsFunc(spec.Tools, func(t registered.Tool) bool { return t.Name == s.Def.Name && t.Script != "" })
}

// workflowConn is the connection of a source whose one tool is this function.
type workflowConn func(context.Context, *source.Request) (source.Result, error)

func (workflowConn) Tools(context.Context) ([]source.Tool, error) { return nil, nil }
func (workflowConn) Close() error                                 { return nil }

func (f workflowConn) Call(ctx context.Context, req *source.Request) (source.Result, error) {
	return f(ctx, req)
}
