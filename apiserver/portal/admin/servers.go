package admin

import (
	"maps"
	"slices"

	"github.com/holdpoint/holdpoint/apiserver/portal/bind"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/policy"
)

type serverRow struct {
	doc   *config.Server
	reach reach
}

func servers(v *visit) error {
	if v.gin.Query("add") != "" {
		return addServer(v)
	}
	items, err := v.Manage.List(v.ctx, v.person, config.KindServer)
	if err != nil {
		return err
	}
	shown := search(v, items, nameOf)
	rows := make([]serverRow, len(shown.rows))
	for i, item := range shown.rows {
		if rows[i].doc = item.Doc.(*config.Server); v.manages(item.Doc) {
			if rows[i].reach, err = v.reachOf(item.Doc.Ref()); err != nil {
				return err
			}
		}
	}
	return v.show("Servers", v.serverList(len(items), rows, pager(v, shown)))
}

func addServer(v *visit) error {
	doc, f := &config.Server{Owner: v.newOwner(), OnPause: policy.OnPauseHold}, new(bind.Form)
	if name := v.gin.Query("source"); slices.Contains(v.ownSources(), name) {
		doc.Sources = []string{name}
	}
	f.Text("name", "Name", &doc.Name).Help("It is part of the address that agents connect to, and cannot be changed later.").Like("main").Mono()
	v.serverFields(f, doc)
	if v.save(&manage.Item{Doc: doc}, f, "") {
		return nil
	}
	return v.show("Add a server", v.addPage("Add a server", "A selection of tools that agents connect to.", f))
}

func serverSettings(v *visit) error {
	item, err := v.managed()
	if err != nil {
		return err
	}
	f := new(bind.Form)
	v.serverFields(f, item.Doc.(*config.Server))
	if v.save(item, f, "/settings") || v.remove() {
		return nil
	}
	warnings, err := v.warnings(false)
	if err != nil {
		return err
	}
	return v.show(v.ref.Name+": settings", v.settingsPage(f, warnings, "Agents that connect to it lose its tools. Its sources stay."))
}

// ownSources names the sources that the person may put on a server.
func (v *visit) ownSources() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.workspace.Sources)), func(name string) bool {
		return !v.manages(v.workspace.Sources[name].Doc)
	})
}

func (v *visit) agentNames() []string { return slices.Sorted(maps.Keys(v.workspace.Agents)) }

func (v *visit) serverFields(f *bind.Form, doc *config.Server) {
	own := v.ownSources()
	f.Section("Tools", "")
	sources := bind.Checks(f, "sources", "Sources", &doc.Sources, own...)
	if len(own) == 0 {
		sources.Help("There are none to choose from. Add one under Sources.")
	}
	f.Lines("tools", "Only these tools", &doc.Tools).Help("One a line, with * as a wildcard. Leave it empty to serve them all.").Like("billing__list*")

	f.Section("Who connects", "")
	f.Lines("groups", "Groups", &doc.Groups).Help("One a line. Leave it empty to let every user connect.")
	if v.admin() {
		bind.Choice(f, "agent", "Agent", &doc.Agent, optional("None: only admins make keys for it", v.agentNames())...).
			Help("People’s own keys and sign-ins get this agent, and so its autonomy level.")
		v.ownerField(f, &doc.Owner)
	}

	f.Section("Over MCP", "")
	deny := ui.Option{Label: "Deny the call"}
	if doc.OnPause == policy.OnPauseDeny {
		deny.Value = string(doc.OnPause) // It is the default, but a file may spell it out.
	}
	bind.Choice(f, "on_pause", "When a supervised agent needs a person", &doc.OnPause,
		ui.Option{Value: string(policy.OnPauseHold), Label: "Hold the call in Approvals"}, deny).
		Help("A rule’s hold waits in Approvals either way.")
	f.Duration("wait", "Wait for a decision", &doc.Wait).Help("An approval within this time, such as 45s, returns the result at once. Otherwise the agent is told to check back.")
	f.Toggle("scripts", "Offer the script tool", &doc.Scripts).Help("Agents can chain tools in one script. Each call in it is admitted by itself.")
	bind.Choice(f, "unprefixed", "Source whose tools keep their own names", &doc.Unprefixed, optional("None", own)...)
}

// served returns the tools of a server, which may have been added or deleted a moment ago.
func (v *visit) served(server string) []*snapshot.Served {
	if s := v.workspace.Servers[server]; s != nil {
		return s.Tools
	}
	return nil
}

func serverOverview(v *visit) error {
	item, err := v.managed()
	if err != nil {
		return err
	}
	reach, err := v.reachOf(v.ref)
	if err != nil {
		return err
	}
	tools := search(v, v.served(v.ref.Name), func(t *snapshot.Served) string { return t.Name + " " + t.Def.Description })
	return v.show(v.ref.Name, v.serverPage(item.Doc.(*config.Server), reach, tools))
}
