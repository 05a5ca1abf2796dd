package workflows

import (
	"fmt"
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/manage"
)

const starter = `name: my-workflow
server: %s
input:
  type: object
  properties:
    amount: {type: number}
  required: [amount]
nodes:
  - id: review
    approval:
      show: {amount: "=input.amount"}
  # - id: pay
  #   tool: source__tool
  #   arguments: {amount: "=input.amount"}
`

var errNotManaged = fault.New(fault.Forbidden, "admin_required", "Only its owner or an admin may edit this workflow.")

// editor is a definition as it is being written.
type editor struct {
	text string

	// name and revision are those of the workflow that saving replaces, and draft is the id of an agent's draft.
	name     string
	revision int32
	draft    string

	// doc is nil when the text cannot be read.
	doc      *config.Workflow
	refusal  *problem.Problem
	warnings []fault.Detail
}

func (p *Pages) openEditor(c *gin.Context) error {
	person, e := auth.PersonOf(c), &editor{name: c.Query("name"), draft: c.Query("draft")}
	switch {
	case e.draft != "":
		doc, err := p.Runs.ReadDraft(c, person, e.draft)
		if err != nil {
			return err
		}
		e.text, e.name = config.YAML(doc), ""
		if item, err := p.find(c, doc.Name); err == nil {
			e.name, e.revision = doc.Name, item.Revision
		}
	case e.name != "":
		item, err := p.find(c, e.name)
		if err != nil {
			return err
		}
		if !person.Manages(item.Doc.Owner) {
			return errNotManaged
		}
		e.text, e.revision = config.YAML(item.Doc), item.Revision
	default:
		servers, err := p.Runs.Manage.List(c, person, config.KindServer)
		if err != nil {
			return err
		}
		server := "main"
		if len(servers) > 0 {
			server = servers[0].Doc.Ref().Name
		}
		e.text = fmt.Sprintf(starter, server)
	}
	p.check(c, e)
	p.Site.Render(c, page(e.title(), nil, editorScript), editorPage(e))
	return nil
}

func editorOf(form url.Values) *editor {
	return &editor{text: form.Get("text"), name: form.Get("name"), revision: revisionIn(form), draft: form.Get("draft")}
}

func (e *editor) title() string {
	switch {
	case e.draft != "":
		return "Review a draft"
	case e.name != "":
		return "Edit " + e.name
	}
	return "New workflow"
}

// read parses the text, which must keep the name of a workflow that it replaces.
func (e *editor) read() error {
	doc := new(config.Workflow)
	if err := config.Unmarshal("", e.text, doc); err != nil {
		return err
	}
	if e.doc = doc; e.name != "" && doc.Name != e.name {
		return manage.ErrRenamed
	}
	return nil
}

// check finds what saving would say. Nothing is refused yet, so nothing is journalled.
func (p *Pages) check(c *gin.Context, e *editor) {
	err := e.read()
	if err == nil {
		var result *manage.Result
		if result, err = p.Runs.Manage.Check(c, auth.PersonOf(c), e.doc, e.revision); err == nil {
			e.warnings = result.Warnings
			return
		}
	}
	e.refusal = problem.Of(err)
}

// steps returns the ids of the nodes before which an approval can be put.
func (e *editor) steps() (ids []string) {
	for _, node := range e.doc.All() {
		if node.Kind() != flow.KindApproval && node.ID != "" && len(ids) < flow.MaxNodes {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

func (p *Pages) preview(c *gin.Context, form url.Values) error {
	e := editorOf(form)
	p.check(c, e)
	p.Site.Render(c, ui.Page{Title: "Preview", Bare: true}, preview(e))
	return nil
}

// edit takes the editor's form: it inserts an approval, or saves.
func (p *Pages) edit(c *gin.Context, form url.Values) error {
	person, e := auth.PersonOf(c), editorOf(form)
	err := e.read()
	switch {
	case err != nil:
	case form.Get("do") == "insert":
		e.doc.InsertApproval(form.Get("before"))
		e.text = config.YAML(e.doc)
		p.check(c, e)
	default:
		if _, err = p.Runs.Manage.Save(c, person, e.doc, e.revision); err == nil {
			return p.published(c, e)
		}
	}
	if err != nil {
		e.refusal = ui.Refusal(c, err)
	}
	p.Site.Render(c, page(e.title(), e.refusal, editorScript), editorPage(e))
	return nil
}

func (p *Pages) published(c *gin.Context, e *editor) error {
	err := p.Runs.Store.DeleteDraft(c, auth.PersonOf(c).UserID, e.draft)
	if err == nil {
		p.Site.Redirect(c, workflowPath(e.doc.Name), "The workflow is published. Runs that have started keep their version.")
	}
	return err
}

func (p *Pages) discard(c *gin.Context, form url.Values) error {
	err := p.Runs.Store.DeleteDraft(c, auth.PersonOf(c).UserID, form.Get("draft"))
	if err == nil {
		p.Site.Redirect(c, listPath, "The draft was discarded.")
	}
	return err
}
