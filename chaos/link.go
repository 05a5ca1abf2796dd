package main

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdpoint/holdpoint/internal/loop"
)

// condition is the state of a link.
type condition int32

const (
	sound condition = iota
	// cut closes every connection, and each new one.
	cut
	slow
	// stalled holds all bytes back and closes nothing, so neither end can tell.
	stalled
	// deaf passes requests and holds back replies.
	deaf
)

const (
	slowDelay = 150 * time.Millisecond
	linkPoll  = 10 * time.Millisecond
)

// link is a loopback TCP proxy that can go wrong. Its address outlasts the process behind it.
type link struct {
	name      string
	listener  net.Listener
	target    func() net.Addr
	condition atomic.Int32

	mu sync.Mutex
	// connected ends when the present connections must.
	connected  context.Context //nolint:containedctx // It is a signal, not a request.
	disconnect context.CancelFunc
}

// newLink listens until ctx ends. Target returns nil while there is nothing to connect to.
func newLink(ctx context.Context, name string, target func() net.Addr) (*link, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	l := &link{name: name, listener: listener, target: target}
	l.connected, l.disconnect = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(near)
		}
	}()
	return l, nil
}

func (l *link) address() string { return l.listener.Addr().String() }

func (l *link) set(c condition) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c == cut {
		l.disconnect()
		l.connected, l.disconnect = context.WithCancel(context.Background())
	}
	l.condition.Store(int32(c))
}

func (l *link) is(c condition) bool { return l.condition.Load() == int32(c) }

func (l *link) carry(near net.Conn) {
	defer near.Close()
	l.mu.Lock()
	ctx, cancel := context.WithCancel(l.connected)
	l.mu.Unlock()
	defer cancel()
	target := l.target()
	if target == nil || l.is(cut) {
		return
	}
	far, err := new(net.Dialer).DialContext(ctx, target.Network(), target.String())
	if err != nil {
		return
	}
	defer far.Close()
	go func() { defer cancel(); l.pump(ctx, far, near, false) }()
	go func() { defer cancel(); l.pump(ctx, near, far, true) }()
	<-ctx.Done()
}

func (l *link) pump(ctx context.Context, to io.Writer, from io.Reader, replies bool) {
	buffer := make([]byte, 16<<10)
	for {
		n, err := from.Read(buffer)
		if l.is(slow) {
			loop.Sleep(ctx, slowDelay)
		}
		for (l.is(stalled) || replies && l.is(deaf)) && ctx.Err() == nil {
			loop.Sleep(ctx, linkPoll)
		}
		if ctx.Err() != nil {
			return
		}
		if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
			return
		}
	}
}
