package admin

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/bind"
	"github.com/holdpoint/holdpoint/apiserver/portal/settings"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/notify"
	"github.com/holdpoint/holdpoint/internal/snapshot"
)

const pageSize = 50

var errUpload = fault.New(fault.Malformed, "malformed", "The form could not be read. A document may be at most 16 MiB.")

// visit is one request for a page.
type visit struct {
	*Pages

	gin       *gin.Context
	ctx       context.Context //nolint:containedctx // A visit lives as long as its request.
	site      *ui.Site
	page      ui.Page
	person    *identity.Person
	workspace *snapshot.Workspace

	// ref is the thing that the path names. A list has only its kind.
	ref config.Ref

	// form is nil unless the request is a POST, and problem is why it was refused.
	form    url.Values
	problem *problem.Problem
}

func (p *Pages) handler(site *ui.Site, section ui.Section, kind config.Kind, page func(*visit) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		v := &visit{
			Pages: p, gin: c, ctx: c.Request.Context(), site: site, person: auth.PersonOf(c),
			page: ui.Page{Section: section, Assets: assets}, ref: kind.Ref(c.Param("name")),
		}
		if kind == config.KindWorkspace {
			v.ref = config.Settings
		}
		var err error
		if v.workspace, err = p.Guard.Accounts().Workspace(v.person.Workspace); err == nil && c.Request.Method == http.MethodPost {
			v.form, err = readForm(c)
		}
		if err == nil {
			err = page(v)
		}
		if err != nil {
			site.Error(c, err)
		}
	}
}

// readForm is ui.Form, with the text of an uploaded file in place of the field of its name.
func readForm(c *gin.Context) (url.Values, error) {
	if c.ContentType() != gin.MIMEMultipartPOSTForm {
		return ui.Form(c)
	}
	const limit = config.MaxFileSize + 1<<20
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, limit)
	if c.Request.ParseMultipartForm(limit) != nil {
		return nil, errUpload
	}
	form := c.Request.PostForm
	for name, values := range form {
		form[name] = slices.DeleteFunc(values, func(value string) bool { return value == "" }) // An unused file control posts one.
	}
	for name, files := range c.Request.MultipartForm.File {
		file, err := files[0].Open()
		if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(file) // It is in memory, and has nothing to close.
		if err != nil {
			return nil, err
		}
		form.Set(name, string(text))
	}
	return ui.Form(c)
}

func (v *visit) admin() bool { return v.person.Role.IsAdmin() }

func (v *visit) manages(doc config.Doc) bool {
	owner := config.OwnerOf(doc)
	return v.admin() || owner != nil && *owner == v.person.Email
}

// pressed returns which button posted the form.
func (v *visit) pressed() string { return v.form.Get("do") }

// here returns the page's own address, to which its forms post.
func (v *visit) here() string { return v.gin.Request.URL.RequestURI() }

func (v *visit) show(title string, body templ.Component) error {
	v.page.Title = title
	v.site.Render(v.gin, v.page, body)
	return nil
}

// done answers a form. It sends the browser on, or else keeps err for the page to show, and reports which.
func (v *visit) done(err error, next, flash string) bool {
	if v.problem = v.page.Refuse(v.gin, err); err == nil {
		v.site.Redirect(v.gin, next, flash)
	}
	return err == nil
}

// save stores the item with what was changed in its posted form, and reports whether the request is answered.
// The browser goes on to a path below the item's.
func (v *visit) save(item *manage.Item, f *bind.Form, below string) bool {
	if f.Revision = item.Revision; v.form == nil || v.pressed() != "" {
		return false
	}
	err := f.Fill(v.form)
	if err == nil {
		_, err = v.Manage.Save(v.ctx, v.person, item.Doc, item.Revision)
	}
	flash := "Saved."
	if item.ID == "" && v.ref != config.Settings {
		flash = "The " + item.Doc.Ref().String() + " is added."
	}
	if v.done(err, pathOf(item.Doc.Ref())+below, flash) {
		return true
	}
	v.problem = f.Place(v.problem)
	return false
}

// remove deletes the thing if its button was pressed, and reports whether the request is answered.
func (v *visit) remove() bool {
	if v.pressed() != "delete" {
		return false
	}
	_, err := v.Manage.Delete(v.ctx, v.person, v.ref, v.posted("revision"))
	return v.done(err, string(v.page.Section), "The "+v.ref.String()+" is deleted.")
}

// freeze stops or resumes the thing if a button for that was pressed, and reports whether the request is answered.
func (v *visit) freeze() bool {
	flash, pressed := map[string]string{"freeze": "Frozen. Every call is denied.", "unfreeze": "Calls are admitted again."}[v.pressed()]
	if !pressed {
		return false
	}
	_, err := v.Manage.SetFrozen(v.ctx, v.person, v.ref, v.pressed() == "freeze")
	return v.done(err, pathOf(v.ref), flash)
}

// posted returns a number from the form. One that is missing or negative is zero, which no stored revision is.
func (v *visit) posted(name string) int32 {
	n, _ := strconv.ParseInt(v.form.Get(name), 10, 32)
	return max(int32(n), 0)
}

// managed returns the thing that the path names, if the person may change it.
func (v *visit) managed() (*manage.Item, error) {
	item, err := v.Manage.Get(v.ctx, v.person, v.ref)
	if err == nil && !v.manages(item.Doc) {
		return nil, fault.New(fault.Forbidden, "admin_required", "Only its owner or an admin may manage the %s.", v.ref)
	}
	return item, err
}

// warnings returns what the validator says of the thing's target, or else of all but its target and rules.
// What keeps failing is left out, because the tester shows it.
func (v *visit) warnings(ofTarget bool) ([]fault.Detail, error) {
	all, err := v.Manage.Warnings(v.ctx, v.person, v.ref)
	return slices.DeleteFunc(all, func(d fault.Detail) bool {
		return strings.Contains(d.Message, notify.FailingWords) || strings.HasPrefix(d.Field, "rules") || strings.HasPrefix(d.Field, "target") != ofTarget
	}), err
}

func pathOf(ref config.Ref) string {
	if ref == config.Settings {
		return settings.AutonomyPath
	}
	return "/" + string(ref.Kind) + "s/" + url.PathEscape(ref.Name)
}

// window is one page of a long list.
type window[T any] struct {
	rows                 []T
	number, first, total int
}

// windowOf returns the page of that number, from zero, or the nearest that exists.
func windowOf[T any](all []T, number int) window[T] {
	number = max(min(number, (len(all)-1)/pageSize), 0)
	first := number * pageSize
	return window[T]{all[first:min(first+pageSize, len(all))], number, first, len(all)}
}

func (w window[T]) more() bool { return w.first+len(w.rows) < w.total }

func (w window[T]) String() string {
	return ui.Number(w.first+1) + "–" + ui.Number(w.first+len(w.rows)) + " of " + ui.Number(w.total)
}

// search returns the page of a list that the parameters q and page ask for.
func search[T any](v *visit, all []T, text func(T) string) window[T] {
	sought := strings.ToLower(strings.TrimSpace(v.gin.Query("q")))
	number, _ := strconv.Atoi(v.gin.Query("page"))
	return windowOf(slices.DeleteFunc(slices.Clone(all), func(row T) bool {
		return sought != "" && !strings.Contains(strings.ToLower(text(row)), sought)
	}), number)
}
