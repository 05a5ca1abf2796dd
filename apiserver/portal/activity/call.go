package activity

import (
	"errors"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/store"
)

// maxTimeline is how many of a call's latest events its record shows.
const maxTimeline = 1000

var errNoCall = fault.New(fault.NotFound, "call_not_found",
	"Activity has no such call that you may see. It may be somebody else’s, or older than the journal is kept.")

// record is the page of one call.
type record struct {
	story

	// hasCards says that the call's gates have yet to be deleted.
	hasCards bool
}

func (p *Pages) call(c *gin.Context) {
	r, err := p.record(c)
	if err != nil {
		p.site().Error(c, err)
		return
	}
	p.site().Render(c, page(r.story[0].subject()), r.page())
}

func (p *Pages) record(c *gin.Context) (*record, error) {
	entries, err := p.Journal.Read(c.Request.Context(), auth.PersonOf(c), store.JournalFilter{CallID: c.Param("id")}, "", maxTimeline)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, errNoCall
	}
	r := &record{}
	for _, entry := range slices.Backward(entries) {
		r.story = append(r.story, event{entry.Event})
	}
	if _, err = p.Store.Call(c.Request.Context(), entries[0].CallId); errors.Is(err, store.ErrNotFound) {
		return r, nil
	}
	r.hasCards = true
	return r, err
}
