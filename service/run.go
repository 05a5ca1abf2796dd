package service

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// drainTimeout is how long running calls may finish once the replica is told to stop.
	drainTimeout = 25 * time.Second

	readHeaderTimeout = 10 * time.Second
	idleTimeout       = 2 * time.Minute
)

// Run serves on the listeners, or only works if there are none, until ctx ends. It then stops in an order that
// loses nothing: first no new requests or activities, then the calls that are running, and last the journal.
func (s *Service) Run(ctx context.Context, listeners ...net.Listener) (err error) {
	defer s.Store.Close()
	defer s.Temporal.Close()
	defer runUntilStopped(ctx, s.Journal.Run)()
	defer runUntilStopped(ctx, s.Policy.Run, s.Gate.Run)()
	stopWork := runUntilStopped(ctx, append(s.loops, s.Worker.Run)...)

	server := &http.Server{Handler: s.Router, ReadHeaderTimeout: readHeaderTimeout, IdleTimeout: idleTimeout}
	failed := make(chan error, len(listeners))
	for _, listener := range listeners {
		go func() { failed <- server.Serve(listener) }()
	}
	select {
	case <-ctx.Done():
	case err = <-failed:
	}

	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	close(s.stopping)
	s.Gate.ReleaseWaiters()
	var doors sync.WaitGroup
	doors.Go(stopWork)
	if server.Shutdown(draining) != nil {
		err = errors.Join(err, server.Close())
	}
	doors.Wait()
	s.Gate.Drain(draining)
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
