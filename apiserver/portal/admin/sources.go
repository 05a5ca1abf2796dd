package admin

import (
	"cmp"
	"slices"

	"github.com/holdpoint/holdpoint/apiserver/portal/bind"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/catalog"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/policy"
)

// sourceRow is a source in the list. One that the person does not manage has no health.
type sourceRow struct {
	doc    *config.Source
	health *catalog.Health
	reach  reach
}

func sources(v *visit) error {
	if v.gin.Query("add") != "" {
		return addSource(v)
	}
	items, err := v.Manage.List(v.ctx, v.person, config.KindSource)
	if err != nil {
		return err
	}
	shown := search(v, items, nameOf)
	rows := make([]sourceRow, len(shown.rows))
	for i, item := range shown.rows {
		row := &rows[i]
		if row.doc = item.Doc.(*config.Source); !v.manages(row.doc) {
			continue
		}
		status, err := v.Catalog.Status(v.ctx, v.person, row.doc.Name)
		if err != nil {
			return err
		}
		row.health = &status.Health
		if row.reach, err = v.reachOf(row.doc.Ref()); err != nil {
			return err
		}
	}
	return v.show("Sources", v.sourceList(len(items), rows, pager(v, shown)))
}

func nameOf(item *manage.Item) string { return item.Doc.Ref().Name }

func addSource(v *visit) error {
	i := slices.IndexFunc(sourceKinds, func(k sourceKind) bool { return k.id == v.gin.Query("add") })
	if i < 0 {
		return v.show("Add a source", v.sourceChoices())
	}
	kind := sourceKinds[i]
	doc, f := &config.Source{Owner: v.newOwner(), Spec: kind.empty()}, new(bind.Form)
	f.Text("name", "Name", &doc.Name).Help("Agents see its tools as name__tool. It cannot be changed later.").Like(kind.example).Mono()
	if kind.id == registeredKind {
		toolFields(f, "tools[0].", &doc.Tools[0])
	}
	v.sourceFields(f, doc, kind)
	if v.save(&manage.Item{Doc: doc}, f, "") {
		return nil
	}
	return v.show("Add a source", v.addPage("Add a source: "+kind.label, kind.about, f))
}

// newOwner is the owner of what the person adds. An admin needs no ownership.
func (v *visit) newOwner() string {
	if v.admin() {
		return ""
	}
	return v.person.Email
}

func sourceSettings(v *visit) error {
	item, err := v.managed()
	if err != nil {
		return err
	}
	doc, f := item.Doc.(*config.Source), new(bind.Form)
	v.sourceFields(f, doc, kindOf(doc))
	if v.save(item, f, "/settings") || v.remove() {
		return nil
	}
	warnings, err := v.warnings(false)
	if err != nil {
		return err
	}
	return v.show(doc.Name+": settings", v.settingsPage(f, warnings, "Its rules, its stored credentials and their history go with it."))
}

// toolRow is a tool, with the choice of its behaviour for an admin.
type toolRow struct {
	catalog.Tool
	override *bind.Field
}

func sourceOverview(v *visit) error {
	item, err := v.managed()
	if err != nil {
		return err
	}
	doc := item.Doc.(*config.Source)
	var tested *catalog.Health
	if v.pressed() == "test" {
		tested, err = v.Catalog.Test(v.ctx, v.person, doc.Name)
		v.problem = v.page.Refuse(v.gin, err)
	}
	status, err := v.Catalog.Status(v.ctx, v.person, doc.Name)
	if err != nil {
		return err
	}
	status.Health = *cmp.Or(tested, &status.Health)
	shown := search(v, status.Tools, func(t catalog.Tool) string { return t.Name + " " + t.Description })
	f, rows := new(bind.Form), make([]toolRow, len(shown.rows))
	for i, tool := range shown.rows {
		if rows[i].Tool = tool; v.admin() && tool.Problem == "" {
			rows[i].override = overrideField(f, doc, tool.Name)
		}
	}
	if v.save(item, f, ui.WithQuery("", v.gin.Request.URL.Query())) {
		return nil
	}
	reach, err := v.reachOf(v.ref)
	if err != nil {
		return err
	}
	return v.show(doc.Name, v.sourcePage(doc, status, tested != nil, reach, v.toolTable(doc, rows, pager(v, shown))))
}

func overrideField(f *bind.Form, doc *config.Source, tool string) *bind.Field {
	behaviour := doc.Behaviours[tool]
	f.Then(func() {
		if doc.Behaviours == nil {
			doc.Behaviours = map[string]policy.Behaviour{}
		}
		if doc.Behaviours[tool] = behaviour; behaviour == "" {
			delete(doc.Behaviours, tool)
		}
	})
	return bind.Choice(f, "behaviour-"+ui.Digest(tool), "Behaviour of "+tool, &behaviour, behaviours("As listed")...)
}

func behaviours(unset string) []ui.Option {
	return []ui.Option{{Label: unset}, {Value: "read", Label: "Read"}, {Value: "write", Label: "Write"}, {Value: "delete", Label: "Delete"}}
}

// servedBy names the servers that offer a source and that the person manages.
func (v *visit) servedBy(source string) (names []string) {
	for name, server := range v.workspace.Servers {
		if slices.Contains(server.Doc.Sources, source) && v.manages(server.Doc) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func toolChanges(v *visit) error {
	if v.pressed() == "accept" {
		err := v.Catalog.Accept(v.ctx, v.person, v.ref.Name, v.posted("revision"), v.form["tool"])
		if v.done(err, v.here(), "Accepted.") {
			return nil
		}
	}
	status, err := v.Catalog.Status(v.ctx, v.person, v.ref.Name)
	if err != nil {
		return err
	}
	shown := search(v, status.Changes, func(c catalog.Change) string { return c.Tool })
	return v.show(v.ref.Name+": changed tools", v.changesPage(shown, status.Revision))
}
