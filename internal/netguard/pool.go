package netguard

import (
	"slices"
	"sync"
	"time"
)

const (
	// idleTimeout is below the 5 seconds after which Node, Apache and uvicorn drop an idle connection.
	// A request that crosses such a drop has an unknown outcome, which costs more than a new handshake.
	idleTimeout = 4 * time.Second

	maxIdlePerOrigin = 256
)

type origin struct{ scheme, host string }

// pool keeps idle connections, the most recently used last.
type pool struct {
	mu      sync.Mutex
	idle    map[origin][]*conn
	reaping bool
}

// take returns a connection that is fit for a request, or nil.
func (p *pool) take(to origin) *conn {
	for {
		p.mu.Lock()
		idle := p.idle[to]
		if len(idle) == 0 {
			p.mu.Unlock()
			return nil
		}
		c := idle[len(idle)-1]
		p.idle[to] = idle[:len(idle)-1]
		p.mu.Unlock()
		if time.Since(c.idleSince) < idleTimeout && c.quiet() {
			return c
		}
		c.close()
	}
}

func (p *pool) put(to origin, c *conn) {
	c.idleSince = time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle[to]) >= maxIdlePerOrigin {
		c.close()
		return
	}
	p.idle[to] = append(p.idle[to], c)
	p.reapLater()
}

func (p *pool) reapLater() {
	if p.reaping || len(p.idle) == 0 {
		return
	}
	p.reaping = true
	time.AfterFunc(idleTimeout, func() {
		p.closeIdle(idleTimeout)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.reaping = false
		p.reapLater()
	})
}

// closeIdle closes the connections that have been idle for at least age.
func (p *pool) closeIdle(age time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for to, idle := range p.idle {
		p.idle[to] = slices.DeleteFunc(idle, func(c *conn) bool {
			old := time.Since(c.idleSince) >= age
			if old {
				c.close()
			}
			return old
		})
		if len(p.idle[to]) == 0 {
			delete(p.idle, to)
		}
	}
}
