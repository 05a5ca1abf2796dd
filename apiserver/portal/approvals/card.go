package approvals

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/schemaform"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// forThread is the button that approves with scope thread.
const forThread = "thread"

var (
	errNoRevision = fault.New(fault.Malformed, "malformed", "The form does not say which revision you read. Open the page again.")
	errNoGate     = fault.New(fault.NotFound, gate.ErrGateNotFound.Code,
		"This workspace has no such approval. If it ended long ago its record has been deleted, and Activity may still tell what happened.")
)

// widget is a gate with the form that decides it.
type widget struct {
	shown

	// back is where to go after deciding, when that is not the card.
	back string
	note string

	// form is set for a form gate, and editor while the arguments are being edited.
	form   *schemaform.Form
	editor *schemaform.Editor
}

// Widget returns a gate's arguments and the buttons that decide it, for another page to embed with Assets.
// The view is the person's own, from gate.Service. After a decision the browser returns to the path back.
func (p *Pages) Widget(person *identity.Person, view *gate.View, back string) templ.Component {
	return p.widget(person, view, back).embedded()
}

func (p *Pages) widget(person *identity.Person, view *gate.View, back string) *widget {
	w := &widget{shown: p.show(person.Workspace, view), back: back}
	if w.Kind == store.GateForm {
		w.form = schemaform.New(w.ID, w.Form)
	}
	return w
}

func (w *widget) editing() bool { return w.editor != nil && w.CanDecide }

// action is where the form posts: the page that shows it again if it is refused.
func (w *widget) action() string {
	if w.editor != nil {
		return w.link("edit", "1")
	}
	return w.link()
}

func (w *widget) link(pairs ...string) string {
	return ui.WithQuery(CardPath(w.ID), url.Values{"back": {w.back}}, pairs...)
}

// card is the page of one gate.
type card struct {
	*widget
	person  *identity.Person
	similar []gate.Similar
	refusal *problem.Problem

	// next is another gate that waits for the person.
	next string
}

// open reads the gate that the request names, as its query asks to see it.
func (p *Pages) open(c *gin.Context) (*widget, error) {
	ctx, person := c.Request.Context(), auth.PersonOf(c)
	view, err := p.Gates.Gate(ctx, person, c.Param("id"))
	if errors.Is(err, gate.ErrGateNotFound) {
		return nil, errNoGate
	} else if err != nil {
		return nil, err
	}
	w := p.widget(person, view, c.Query("back"))
	switch {
	case c.Query("edit") != "" && w.Editable:
		w.editor = schemaform.NewEditor(w.ID, w.tool.InputSchema, w.preview())
	case c.Query("full") != "":
		// Read second, the values are never older than the revision that the form will name.
		whole, err := p.Gates.Uncut(ctx, person, w.ID)
		if err != nil {
			return nil, err
		}
		w.Preview, w.Hidden, w.Cut, w.Invisible = whole.JSON, whole.Hidden, nil, whole.Invisible
	}
	return w, nil
}

func (p *Pages) card(c *gin.Context) { p.sendCard(c, nil, nil) }

// sendCard shows the gate as it is now, with what was typed into a form that was refused.
func (p *Pages) sendCard(c *gin.Context, typed url.Values, refusal *problem.Problem) {
	ctx, person := c.Request.Context(), auth.PersonOf(c)
	w, err := p.open(c)
	if err != nil {
		p.site().Error(c, err)
		return
	}
	view, status := &card{widget: w, person: person, refusal: refusal}, 0
	if refusal != nil {
		status = refusal.Status
		_, _ = w.answer(typed) // It fills in the fields, and marks those that cannot be read.
	}
	if view.similar, err = p.Gates.Similar(ctx, person, w.ID); err == nil && !w.open() {
		view.next, err = p.nextWaiting(c)
	}
	if err != nil {
		p.site().Error(c, err)
		return
	}
	p.site().Render(c, page(w.name(), status), view.page())
}

func (p *Pages) nextWaiting(c *gin.Context) (string, error) {
	waiting, err := p.waitingFor(c.Request.Context(), auth.PersonOf(c))
	if len(waiting) == 0 {
		return "", err
	}
	return CardPath(waiting[0].ID), nil
}

func (p *Pages) decide(c *gin.Context) {
	posted, err := ui.Form(c)
	var w *widget
	if err == nil {
		w, err = p.open(c)
	}
	if err != nil {
		p.site().Error(c, err)
		return
	}
	answer, err := w.answer(posted)
	if err == nil {
		_, err = p.Gates.Decide(c.Request.Context(), auth.PersonOf(c), w.ID, answer)
	}
	if err != nil {
		p.sendCard(c, posted, ui.Refusal(c, err))
		return
	}
	p.site().Redirect(c, cmp.Or(w.back, CardPath(w.ID)), "")
}

// answer takes in a posted form, and returns the decision in it.
func (w *widget) answer(posted url.Values) (*gate.Answer, error) {
	w.note = posted.Get("note")
	answer := &gate.Answer{Decision: posted.Get("decision"), Note: strings.TrimSpace(w.note)}
	if answer.Decision == forThread {
		answer.Decision, answer.Scope = gate.Approve, policy.ScopeThread
	}
	var err error
	switch approves := answer.Decision == gate.Approve; {
	case w.editor != nil:
		if w.editor.Fill(posted); approves {
			answer.Arguments, err = w.editor.Patch()
		}
	case w.form != nil:
		if w.form.Fill(posted); approves {
			answer.Values, err = w.form.Values()
		}
	}
	if err == nil {
		answer.Revision, err = revision(posted.Get("revision"))
	}
	return answer, err
}

// revision insists on a number, because the gate takes zero to mean whichever revision is current.
func revision(text string) (int32, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return 0, errNoRevision
	}
	return int32(n), nil
}

// refusedBefore returns the latest denial of this very call, or nil.
func (c *card) refusedBefore() *gate.View {
	for _, like := range c.similar {
		if like.Identical && like.Status == store.GateDenied {
			return like.View
		}
	}
	return nil
}
