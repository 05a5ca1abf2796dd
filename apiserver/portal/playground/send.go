package playground

import (
	"errors"
	"net/url"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/sse"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/policy"
	"github.com/holdpoint/holdpoint/turns"
)

var errMoved = fault.New(fault.Conflict, "choice_gone", "That server, agent or tool is no longer open to you. Nothing was sent.")

func (p *Pages) send(c *gin.Context) {
	posted, err := ui.Form(c)
	var next string
	if err == nil {
		next, err = p.start(c, posted)
	}
	if err != nil {
		p.show(c, posted, err)
		return
	}
	p.site().Redirect(c, next, "")
}

// start begins a turn, and returns the address of its thread.
func (p *Pages) start(c *gin.Context, posted url.Values) (string, error) {
	v, err := p.open(c)
	if err != nil {
		return "", err
	}
	if v.server == nil || v.server.Doc.Name != c.Query("server") || v.agent.Name != c.Query("agent") || v.toolName() != c.Query("tool") {
		return "", errMoved
	}
	message, err := v.message(posted)
	if err != nil {
		return "", err
	}
	ctx := c.Request.Context()
	caller, err := p.Guard.Accounts().InternalCaller(ctx, v.person, message.Server, v.agent.Name)
	if err != nil {
		return "", err
	}
	t, err := p.Turns.Start(ctx, caller, message)
	if err != nil {
		return "", err
	}
	return v.link(pagePath, "thread", t.ThreadID), nil
}

// message takes in a posted form. Its id was made with the form, so posting twice begins one turn.
func (v *view) message(posted url.Values) (*turns.Message, error) {
	if v.server == nil {
		return nil, errMoved
	}
	v.typed = posted.Get("message")
	m := &turns.Message{ID: posted.Get("id"), ThreadID: v.threadID, Door: policy.DoorPlayground, Server: v.server.Doc.Name, Text: v.typed}
	if v.tool == nil {
		return m, nil
	}
	v.form.Fill(posted)
	arguments, err := v.form.Values()
	if err != nil {
		return nil, err
	}
	call, err := json.Marshal(turns.ToolCall{Tool: v.tool.Name, Arguments: arguments})
	m.Text, m.Direct = string(call), true
	return m, err
}

// turn returns the person's own turn that the address names.
func (p *Pages) turn(c *gin.Context) (*view, *turns.Turn, error) {
	v, err := p.open(c)
	if err != nil {
		return nil, nil, err
	}
	if v.caller == nil {
		return nil, nil, turns.ErrNotFound
	}
	t, err := p.Turns.Get(c.Request.Context(), v.caller, c.Query("turn"))
	return v, t, err
}

func (p *Pages) stop(c *gin.Context) {
	v, t, err := p.turn(c)
	if err == nil {
		err = p.Turns.Cancel(c.Request.Context(), v.caller, t)
	}
	if err != nil && !errors.Is(err, turns.ErrEnded) {
		p.site().Error(c, err)
		return
	}
	p.site().Redirect(c, v.link(pagePath), "")
}

// progress tells the page of a turn that is under way.
type progress struct {
	// Version differs from the page's when the page must be read again.
	Version string `json:"version"`

	// Draft is the id of the reply that is arriving, and More what has been added to it.
	Draft string `json:"draft"`
	More  string `json:"more"`
}

// events streams a turn's progress until it rests.
func (p *Pages) events(c *gin.Context) {
	_, t, err := p.turn(c)
	if err != nil {
		p.site().Error(c, err)
		return
	}
	stream, e := sse.Open[progress](c), &exchange{Turn: t}
	var news progress
	sent := 0
	for err := range p.Turns.Follow(c.Request.Context(), t) {
		if _, refused := p.Guard.Recheck(c, auth.Person(identity.Read)); err != nil || refused != nil {
			return
		}
		if t.Draft == nil {
			news.Draft, sent = "", 0
		} else if t.Draft.ID != news.Draft {
			news.Draft, sent = t.Draft.ID, 0
		}
		news.Version, news.More, sent = e.version(), e.draft()[sent:], len(e.draft())
		stream.Send(news)
		stream.Flush()
	}
}
