// Package workflows is the portal's pages for workflows: the list, the editor, and a run with its live graph.
//
// Every read and change goes through manage or runs as the signed-in person, so a page shows and offers
// no more than the API would.
package workflows

import (
	"embed"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/approvals"
	"github.com/holdpoint/holdpoint/apiserver/portal/schemaform"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/runs"
)

const (
	listPath    = string(ui.Workflows)
	previewPath = runs.EditorPath + "/preview"
	discardPath = runs.EditorPath + "/discard"
	runsShown   = 25
)

//go:embed static
var static embed.FS

var (
	styles       = ui.NewAsset(static, "static/workflows.css")
	editorScript = ui.NewAsset(static, "static/workflow-editor.js")
)

// Pages serves Workflows.
type Pages struct {
	Site      *ui.Site
	Runs      *runs.Service
	Approvals *approvals.Pages
}

// Mount adds the routes.
func (p *Pages) Mount(router gin.IRoutes) {
	p.Site.Serve(router, styles, editorScript)
	get := func(path string, page func(*gin.Context) error) { router.GET(path, p.Site.SignedIn(), p.or(page)) }
	post := func(path string, take func(*gin.Context, url.Values) error) {
		router.POST(path, p.Site.SignedIn(), p.or(func(c *gin.Context) error {
			form, err := ui.Form(c)
			if err != nil {
				return err
			}
			return take(c, form)
		}))
	}
	get(listPath, p.list)
	get(listPath+"/:name", func(c *gin.Context) error { return p.workflow(c, nil) })
	post(listPath+"/:name", p.workflow)
	post(listPath+"/:name/remove", p.remove)
	get(runs.EditorPath, p.openEditor)
	post(runs.EditorPath, p.edit)
	post(previewPath, p.preview)
	post(discardPath, p.discard)
	get(runs.Path(":id"), p.run)
	post(runs.Path(":id")+"/cancel", p.cancel)
}

// or sends the error page when a handler fails.
func (p *Pages) or(handle func(*gin.Context) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		if err := handle(c); err != nil {
			p.Site.Error(c, err)
		}
	}
}

func page(title string, refusal *problem.Problem, assets ...*ui.Asset) ui.Page {
	status := http.StatusOK
	if refusal != nil {
		status = refusal.Status
	}
	return ui.Page{Title: title, Section: ui.Workflows, Status: status, Assets: append([]*ui.Asset{styles}, assets...)}
}

func workflowPath(name string) string { return listPath + "/" + url.PathEscape(name) }

func revisionIn(form url.Values) int32 {
	revision, _ := strconv.ParseInt(form.Get("revision"), 10, 32)
	return int32(max(revision, 0))
}

func (p *Pages) find(c *gin.Context, name string) (*snapshot.Workflow, error) {
	item, err := p.Runs.Manage.Get(c, auth.PersonOf(c), config.KindWorkflow.Ref(name))
	return config.As[*config.Workflow](item), err
}

// history is a page of runs.
type history struct {
	runs        []runs.Summary
	first, next string
}

func (p *Pages) history(c *gin.Context, workflow string) (h history, err error) {
	h.runs, err = p.Runs.List(c, runs.Viewer{Person: auth.PersonOf(c)}, store.RunFilter{Workflow: workflow}, c.Query("before"), runsShown+1)
	if c.Query("before") != "" {
		h.first = c.Request.URL.Path
	}
	if len(h.runs) > runsShown {
		h.runs, h.next = h.runs[:runsShown], ui.WithQuery(c.Request.URL.Path, nil, "before", h.runs[runsShown-1].ID)
	}
	return h, err
}

func (p *Pages) list(c *gin.Context) error {
	person := auth.PersonOf(c)
	items, listErr := p.Runs.Manage.List(c, person, config.KindWorkflow)
	servers, serversErr := p.Runs.Manage.List(c, person, config.KindServer)
	drafts, draftsErr := p.Runs.Store.Drafts(c, person.UserID)
	recent, err := p.history(c, "")
	if err := errors.Join(listErr, serversErr, draftsErr, err); err != nil {
		return err
	}
	all := make([]*snapshot.Workflow, len(items))
	for i, item := range items {
		all[i] = config.As[*config.Workflow](item)
	}
	p.Site.Render(c, page("Workflows", nil), listPage(all, drafts, recent, len(servers) > 0))
	return nil
}

// detail is a workflow with the form that starts it.
type detail struct {
	*snapshot.Workflow
	managed bool
	form    *schemaform.Form
	refusal *problem.Problem
	recent  history

	// raw is the input as JSON, for a schema without properties. once keeps a double click from starting two runs.
	raw, once string
}

// workflow shows a workflow, or starts it if a form was posted.
func (p *Pages) workflow(c *gin.Context, posted url.Values) error {
	item, err := p.find(c, c.Param("name"))
	if err != nil {
		return err
	}
	d := &detail{Workflow: item, managed: auth.PersonOf(c).Manages(item.Doc.Owner), form: schemaform.New("input", item.Doc.InputSchema()), once: id.New("start")}
	if posted != nil {
		runID, err := p.start(c, d, posted)
		if err == nil {
			p.Site.Redirect(c, runs.Path(runID), "")
			return nil
		}
		d.refusal = ui.Refusal(c, err)
	}
	if d.recent, err = p.history(c, item.Doc.Name); err == nil {
		p.Site.Render(c, page(item.Doc.Name, d.refusal), workflowPage(d))
	}
	return err
}

func (p *Pages) start(c *gin.Context, d *detail, posted url.Values) (_ string, err error) {
	d.raw = posted.Get("input")
	req := runs.Request{Workflow: d.Doc.Name, Input: []byte(d.raw), Version: revisionIn(posted), IdempotencyKey: posted.Get("once")}
	if d.form.Fill(posted); d.form.Len() > 0 {
		if req.Input, err = d.form.Values(); err != nil {
			return "", err
		}
	}
	return p.Runs.Start(c, auth.PersonOf(c), req)
}

func (p *Pages) remove(c *gin.Context, _ url.Values) error {
	_, err := p.Runs.Manage.Delete(c, auth.PersonOf(c), config.KindWorkflow.Ref(c.Param("name")), manage.AnyRevision)
	if err == nil {
		p.Site.Redirect(c, listPath, "The workflow was removed.")
	}
	return err
}
