package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"time"
)

// fault is one thing going wrong with one part of the cluster.
type fault struct {
	kind string
	part string
	// strike breaks the part, calls wait, and mends it.
	strike func(ctx context.Context, wait func()) error
}

const (
	shortestFault = 200 * time.Millisecond
	longestFault  = 3 * time.Second

	// outlastsLease is how long the rare long fault lasts: past the lease on a call in flight.
	outlastsLease = 18 * time.Second
)

// faults returns every fault that the cluster can have, in groups of one kind.
func (c *cluster) faults() []weighted[[]fault] {
	return []weighted[[]fault]{
		{16, each(c.replicas, killed("replica killed"))},
		{4, each(c.replicas, terminated)},
		{6, each(c.replicas, frozen)},
		{7, []fault{c.database.fault("PostgreSQL killed", c.database.kill)}},
		{5, []fault{c.database.fault("PostgreSQL restarted", func() error { c.database.stop(); return nil })}},
		{6, []fault{killed("Temporal killed")(c.temporal)}},
		{4, []fault{killed("upstream killed")(c.upstream)}},
		{16, each(c.links, broken("link cut", cut))},
		{10, each(c.links, broken("link slow", slow))},
		{10, each(c.links, broken("link stalled", stalled))},
		{16, each(c.links, broken("link loses replies", deaf))},
	}
}

func each[T any](parts []T, of func(T) fault) (faults []fault) {
	for _, part := range parts {
		faults = append(faults, of(part))
	}
	return faults
}

func killed(kind string) func(*node) fault {
	return func(n *node) fault {
		return fault{kind, n.name, func(ctx context.Context, wait func()) error {
			if err := n.end(os.Kill); err == nil || err.Error() != "signal: killed" {
				return fmt.Errorf("%s had ended by itself: %w", n.name, err)
			}
			wait()
			return n.start(ctx)
		}}
	}
}

func terminated(n *node) fault {
	return fault{"replica stopped with SIGTERM", n.name, func(ctx context.Context, _ func()) error {
		if err := n.end(syscall.SIGTERM); err != nil {
			return fmt.Errorf("%s did not stop cleanly: %w", n.name, err)
		}
		return n.start(ctx)
	}}
}

func frozen(n *node) fault {
	return fault{"replica frozen with SIGSTOP", n.name, func(_ context.Context, wait func()) error {
		if err := n.process.Signal(syscall.SIGSTOP); err != nil {
			return err
		}
		wait()
		return n.process.Signal(syscall.SIGCONT)
	}}
}

func (d *database) fault(kind string, end func() error) fault {
	return fault{kind, "PostgreSQL", func(ctx context.Context, wait func()) error {
		if err := end(); err != nil {
			return err
		}
		wait()
		return d.start(ctx)
	}}
}

func broken(kind string, c condition) func(*link) fault {
	return func(l *link) fault {
		return fault{kind, l.name, func(_ context.Context, wait func()) error {
			l.set(c)
			wait()
			if c == deaf {
				l.set(cut)
			}
			l.set(sound)
			return nil
		}}
	}
}

// schedule draws faults as from a shuffled deck, so that even a short run has many kinds.
func schedule(r *rand.Rand, groups []weighted[[]fault], count int) (faults []fault) {
	total := 0
	for _, group := range groups {
		total += group.weight
	}
	for len(faults) < count {
		var deck []fault
		for _, group := range groups {
			for range max(1, group.weight*count/total) {
				deck = append(deck, group.value[r.IntN(len(group.value))])
			}
		}
		r.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		faults = append(faults, deck...)
	}
	return faults[:count]
}
