package workflows

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/approvals"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/runs"
)

// shownRun is a run with the widgets of its gates.
type shownRun struct {
	*runs.Run
	waiting, ended []templ.Component
}

func (p *Pages) run(c *gin.Context) error {
	person := auth.PersonOf(c)
	run, err := p.Runs.Get(c, runs.Viewer{Person: person}, c.Param("id"), 0)
	if err != nil {
		return err
	}
	r := &shownRun{Run: run}
	for _, g := range run.Gates {
		if widget := p.Approvals.Widget(person, g, runs.Path(run.ID)); g.Status == store.GatePending {
			r.waiting = append(r.waiting, widget)
		} else {
			r.ended = append(r.ended, widget)
		}
	}
	p.Site.Render(c, page("Run of "+run.Workflow, nil, approvals.Assets...), runPage(r))
	return nil
}

func (p *Pages) cancel(c *gin.Context, _ url.Values) error {
	err := p.Runs.Cancel(c, runs.Viewer{Person: auth.PersonOf(c)}, c.Param("id"))
	if err == nil {
		p.Site.Redirect(c, runs.Path(c.Param("id")), "")
	}
	return err
}

// progress changes whenever the graph does.
func (r *shownRun) progress() string {
	version := string(r.Status)
	for _, node := range r.Nodes {
		version += fmt.Sprint(" ", node.Status, node.Steps, node.Ended)
	}
	return version
}

// asked changes when a gate opens or ends. Each widget follows its own gate's other changes.
func (r *shownRun) asked() string { return fmt.Sprint(len(r.waiting), len(r.ended)) }

// every returns how many seconds apart the page is read again. A gate's end is pushed, so a run that only
// waits needs few reads.
func (r *shownRun) every() string {
	switch {
	case r.Status != store.RunRunning:
		return "0"
	case len(r.waiting) > 0:
		return "3"
	}
	return "1"
}

func (r *shownRun) outputs() []*runs.NodeState {
	return slices.DeleteFunc(slices.Clone(r.Nodes), func(n *runs.NodeState) bool { return n.Output.Kind() == 0 || n.Output.Kind() == 'n' })
}
