package approvals

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/identity"
)

const (
	// throttle is the least time between two looks at the database for one browser.
	throttle = 750 * time.Millisecond

	// heartbeat keeps proxies from closing a quiet stream, and bounds how long one outlives its session.
	heartbeat = 20 * time.Second
)

// waitingCall is what a browser notification may say of a gate, which is never an argument.
type waitingCall struct {
	Path  string `json:"path"`
	Tool  string `json:"tool"`
	Agent string `json:"agent"`
}

// news is what a stream compares, so that it stays quiet about other workspaces.
type news struct {
	latest  []string
	waiting []waitingCall
}

// events streams the calls that wait for the person: at once, and again whenever a gate of their workspace changes.
func (p *Pages) events(c *gin.Context) {
	ctx, person := c.Request.Context(), auth.PersonOf(c)
	c.Header("Content-Type", "text/event-stream")
	c.Header("X-Accel-Buffering", "no")
	c.Status(http.StatusOK)
	var sent *news
	for {
		changed := p.Gates.Changed()
		now, err := p.news(ctx, person)
		if err != nil {
			return
		}
		// The session is checked after the read, so that nothing is sent that happened after it ended.
		if person, err = p.Guard.Recheck(c, auth.Person(identity.Read)); err != nil {
			return
		}
		message := ":\n\n"
		if sent == nil || !slices.Equal(now.latest, sent.latest) || !slices.Equal(now.waiting, sent.waiting) {
			data, err := json.Marshal(now.waiting)
			if err != nil {
				return
			}
			message, sent = fmt.Sprintf("data: %s\n\n", data), now
		}
		if _, err := c.Writer.WriteString(message); err != nil {
			return
		}
		c.Writer.Flush()
		if !p.await(ctx, nil, throttle) || !p.await(ctx, changed, heartbeat) {
			return
		}
	}
}

// await waits for the signal or the time, and reports whether the stream should go on.
func (p *Pages) await(ctx context.Context, signal <-chan struct{}, atMost time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-p.Stopping:
		return false
	case <-signal:
	case <-time.After(atMost):
	}
	return true
}

func (p *Pages) news(ctx context.Context, person *identity.Person) (*news, error) {
	latest, err := p.Store.LatestGateEvents(ctx, person.Workspace)
	if err != nil {
		return nil, err
	}
	views, err := p.waitingFor(ctx, person)
	n := &news{latest: latest}
	for _, view := range views {
		n.waiting = append(n.waiting, waitingCall{CardPath(view.ID), view.Tool, view.Agent})
	}
	return n, err
}
