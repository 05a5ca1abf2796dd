package approvals

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
)

var errTooMany = fault.New(fault.Invalid, "too_many_gates", "At most %d calls can be decided at once.", pageSize)

// review shows several gates whole, so that nobody decides in bulk what they could not read.
type review struct {
	gates []shown
	note  string

	// refusals says, by gate, why a decision was not taken; decided counts those that were.
	refusals map[string]*problem.Problem
	decided  int
}

func (r *review) action() string {
	ids := url.Values{}
	for _, g := range r.gates {
		ids.Add("gate", g.ID)
	}
	return reviewPath + "?" + ids.Encode()
}

func (r *review) open() (count int) {
	for _, g := range r.gates {
		if g.plain() {
			count++
		}
	}
	return count
}

func (p *Pages) review(c *gin.Context) { p.sendReview(c, &review{}, 0) }

func (p *Pages) sendReview(c *gin.Context, r *review, status int) {
	person, ids := auth.PersonOf(c), slices.Compact(slices.Sorted(slices.Values(c.QueryArray("gate"))))
	if len(ids) > pageSize {
		p.site().Error(c, errTooMany)
		return
	}
	for _, id := range slices.Backward(ids) {
		view, err := p.Gates.Gate(c.Request.Context(), person, id)
		if errors.Is(err, gate.ErrGateNotFound) {
			continue
		} else if err != nil {
			p.site().Error(c, err)
			return
		}
		r.gates = append(r.gates, p.show(person.Workspace, view))
	}
	p.site().Render(c, page("Review", status), r.page())
}

// decideAll decides each gate by itself, at the revision that the page showed. One refusal does not stop the rest.
func (p *Pages) decideAll(c *gin.Context) {
	posted, err := ui.Form(c)
	if err == nil && len(posted["shown"]) > pageSize {
		err = errTooMany
	}
	if err != nil {
		p.site().Error(c, err)
		return
	}
	r, status := &review{note: posted.Get("note"), refusals: map[string]*problem.Problem{}}, 0
	for _, entry := range posted["shown"] {
		id, number, _ := strings.Cut(entry, " ")
		answer := &gate.Answer{Decision: posted.Get("decision"), Note: strings.TrimSpace(r.note)}
		if answer.Revision, err = revision(number); err == nil {
			_, err = p.Gates.Decide(c.Request.Context(), auth.PersonOf(c), id, answer)
		}
		if err != nil {
			r.refusals[id] = ui.Refusal(c, err)
			status = r.refusals[id].Status
		} else {
			r.decided++
		}
	}
	switch {
	case status != 0:
		p.sendReview(c, r, status)
	case posted.Get("decision") == gate.Approve:
		p.site().Redirect(c, inboxPath, "You approved "+ui.Count(r.decided, "call")+".")
	default:
		p.site().Redirect(c, inboxPath, "You denied "+ui.Count(r.decided, "call")+".")
	}
}
