package mcpsource

import (
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

// listenWait is how long a new session waits for its own stream to open. Some servers send no headers until they have news.
const listenWait = time.Second

// listenRequest asks a sessionless server for changes to its tools.
var listenRequest = &mcpwire.Message{
	ID:     jsontext.Value(`"listen"`),
	Method: "subscriptions/listen",
	Params: jsontext.Value(`{"notifications":{"toolsListChanged":true},"_meta":{` + sessionlessMeta + `}}`),
}

func (c *session) toolsChange() bool { return c.offers.Tools != nil && c.offers.Tools.ListChanged }

func (t *remote) listen() {
	if t.sessionID == "" && !t.session.toolsChange() {
		return
	}
	t.listening.Store(t.sessionID != "")

	opened := make(chan struct{})
	go t.keepListening(sync.OnceFunc(func() { close(opened) }))
	select {
	case <-opened:
	case <-time.After(listenWait):
	}
}

// keepListening holds the session's own stream open for as long as the server offers one.
func (t *remote) keepListening(opened func()) {
	defer opened()
	defer t.listening.Store(false)

	heard := false
	for pause := firstRestart; ; pause = min(2*pause, slowestRestart) {
		req := t.newRequest(t.life, http.MethodGet, nil)
		if t.session.sessionless() {
			req = t.newRequest(t.life, http.MethodPost, listenRequest)
		}
		if resp, err := t.client.Do(req); err == nil {
			status, began := resp.StatusCode, time.Now()
			streams := status == http.StatusOK && mcpwire.IsEventStream(resp)
			if streams {
				opened()
				if heard {
					t.session.changed() // news may have been missed in the gap
				}
				heard = true
				t.hear(resp)
			}
			_ = resp.Body.Close()

			switch {
			case heard && (status == http.StatusNotFound || status == http.StatusBadRequest):
				t.session.retire()
				return
			case !streams && status < http.StatusInternalServerError && status != http.StatusConflict && status != http.StatusTooManyRequests:
				return
			case time.Since(began) > slowestRestart/2:
				pause = firstRestart
			}
		}
		if !loop.Sleep(t.life, pause) {
			return
		}
	}
}

func (t *remote) hear(resp *http.Response) {
	var replies mcpwire.Replies
	replies.Start(resp)
	for {
		data, err := replies.Next()
		if err != nil {
			return
		}
		if m, err := mcpwire.Parse(data); err == nil {
			t.session.route(m)
		}
	}
}
