package playground

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/turns"
)

const (
	turnsShown   = 30
	threadsShown = 6

	titleLength = 60
)

// exchange is a turn with the widgets of its waits.
type exchange struct {
	*turns.Turn
	widgets map[*turns.Call]templ.Component
}

func orNone(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// readThread reads the open thread, oldest turn first. With none open it lists the latest threads.
func (p *Pages) readThread(c *gin.Context, v *view) error {
	if v.caller == nil {
		return nil
	}
	ctx := c.Request.Context()
	latest, err := p.Turns.List(ctx, v.caller, store.TurnFilter{ThreadID: v.threadID}, turnsShown)
	if v.threadID == "" {
		v.listThreads(latest)
		return err
	}
	for _, t := range slices.Backward(latest) {
		e := &exchange{Turn: t, widgets: map[*turns.Call]templ.Component{}}
		for _, wait := range t.Waits {
			gate, err := p.Approvals.Gates.Gate(ctx, v.person, wait.GateID)
			if err != nil {
				return err
			}
			e.widgets[wait.Call] = p.Approvals.Widget(v.person, gate, v.link(pagePath))
		}
		v.thread = append(v.thread, e)
	}
	return err
}

func (v *view) listThreads(latest []*turns.Turn) {
	listed := map[string]bool{}
	for _, t := range latest {
		if listed[t.ThreadID] || len(listed) == threadsShown {
			continue
		}
		listed[t.ThreadID] = true
		title := t.Input.Text
		if t.Input.Direct {
			title = t.Steps[0].Calls[0].Tool
		}
		v.recent = append(v.recent, ui.Link{Label: ui.Cut(title, titleLength), URL: v.link(pagePath, "thread", t.ThreadID, "server", t.Server)})
	}
}

// version changes whenever what the page says of the turn does. The draft and the widgets keep themselves current.
func (e *exchange) version() string {
	outcomes := 0
	for _, step := range e.Steps {
		for _, call := range step.Calls {
			if call.Outcome != nil {
				outcomes++
			}
		}
	}
	version := fmt.Sprint(e.ID, e.Status, len(e.Steps), outcomes)
	for _, wait := range e.Waits {
		version += wait.GateID
	}
	return version
}

func (v *view) version() string {
	var version strings.Builder
	for _, e := range v.thread {
		version.WriteString(e.version())
	}
	return version.String()
}

func (e *exchange) draft() string {
	if e.Draft == nil {
		return ""
	}
	return e.Draft.Text()
}
