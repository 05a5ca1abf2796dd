package service

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// replyTimeout is how long the callers of calls that were cut off have to take their answers.
	replyTimeout = 5 * time.Second

	readHeaderTimeout = 10 * time.Second
	idleTimeout       = 2 * time.Minute
)

// Run serves on the listeners until ctx ends. It then stops in an order that
// loses nothing: first no new requests or activities, then the calls that are running, and last the journal.
func (s *Service) Run(ctx context.Context, listeners ...net.Listener) (err error) {
	defer s.Store.Close()
	defer s.Temporal.Close()
	defer runUntilStopped(ctx, s.Journal.Run)()
	defer runUntilStopped(ctx, s.Policy.Run, s.Gate.Run)()
	stopWork := runUntilStopped(ctx, append(s.loops, s.Worker.Run)...)

	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer endRequests()
	server := &http.Server{
		Handler: s.handler, ReadHeaderTimeout: readHeaderTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return requests },
	}
	failed := make(chan error, len(listeners))
	for _, listener := range listeners {
		go func() { failed <- server.Serve(listener) }()
	}
	select {
	case <-ctx.Done():
	case err = <-failed:
	}

	cutOff := time.AfterFunc(s.drain, func() {
		if calls := s.Gate.CutOff(); calls > 0 {
			slog.Warn("calls outlasted --drain and were cut off; they may have run", "calls", calls)
		}
		endRequests()
	})
	defer cutOff.Stop()
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.drain+replyTimeout)
	defer cancel()
	close(s.stopping)
	s.Gate.ReleaseWaiters()
	var doors sync.WaitGroup
	doors.Go(stopWork)
	if server.Shutdown(draining) != nil {
		err = errors.Join(err, server.Close())
	}
	doors.Wait()
	s.Gate.Drain()
	return err
}

// runUntilStopped starts loops that outlive ctx. The returned function ends them and waits for them.
func runUntilStopped(ctx context.Context, loops ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for _, loop := range loops {
		running.Go(func() { loop(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}
