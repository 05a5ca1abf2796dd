package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/chaos/check"
	"github.com/holdpoint/holdpoint/internal/loop"
)

const (
	askedAmount = "9007199254740993.10"
	tryAgain    = 400 * time.Millisecond

	// errandPatience is how long a call may stay open before its agent gives up, and leaves it to the checker.
	errandPatience = 10 * time.Minute
)

// errand is an agent and its approver carrying out a plan, and noting all that they are told.
type errand struct {
	site *site
	plan plan

	mu    sync.Mutex
	notes *check.Errand
	call  *call
}

func (s *site) newErrand(p plan) *errand {
	amount := askedAmount
	if p.edited {
		amount = editedAmount
	}
	notes := &check.Errand{Ticket: p.ticket, Verdict: p.verdict, Keyed: p.keyed, Arguments: p.arguments(s.evidence.Marker, amount)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.evidence.Errands = append(s.evidence.Errands, notes)
	return &errand{site: s, plan: p, notes: notes}
}

// run carries the errand from its first request to its end.
func (e *errand) run(ctx context.Context) error {
	patient, cancel := context.WithTimeout(ctx, errandPatience)
	defer cancel()
	err := e.begin(patient)
	if err == nil {
		err = e.finish(patient)
	}
	if err == nil || patient.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%s: %w", e.plan.ticket, err)
}

func (e *errand) begin(ctx context.Context) error {
	if !e.plan.repeated {
		return e.submit(ctx)
	}
	var (
		twice   errgroup.Group
		replies [2]*call
	)
	for i := range replies {
		twice.Go(func() (err error) { replies[i], err = e.request(ctx); return err })
	}
	if err := twice.Wait(); err != nil {
		return err
	}
	// Which was answered first is not known, so the one that is further on is noted last.
	if first := replies[0]; !first.Open() && (replies[1].Open() || first.Reason != "lease_expired") {
		replies[0], replies[1] = replies[1], first
	}
	e.hear(replies[0])
	e.hear(replies[1])
	return nil
}

func (e *errand) submit(ctx context.Context) error {
	reported, err := e.request(ctx)
	if reported != nil {
		e.hear(reported)
	}
	return err
}

// request asks until there is an answer. It returns nil when a careful agent would not ask again.
func (e *errand) request(ctx context.Context) (*call, error) {
	for {
		reported, err := e.site.ask(ctx, &e.plan, e.plan.arguments(e.site.evidence.Marker, askedAmount))
		switch {
		case err == nil:
			return reported, nil
		case errors.Is(err, errNoAnswer):
			e.mu.Lock()
			e.notes.Unanswered++
			e.mu.Unlock()
			if !e.notes.Stored() {
				return nil, nil
			}
		case !errors.Is(err, errTurnedAway):
			return nil, err
		}
		if !loop.Sleep(ctx, tryAgain) {
			return nil, ctx.Err()
		}
	}
}

func (e *errand) hear(reported *call) {
	e.call = reported
	// Over MCP, an allowed call's first result is the tool's own and has no id.
	for i := range e.notes.Told {
		if e.notes.Told[i].ID == "" {
			e.notes.Told[i].ID = reported.ID
		}
	}
	if reported.ID == "" && len(e.notes.Told) > 0 {
		reported.ID = e.notes.Told[0].ID
	}
	e.notes.Told = append(e.notes.Told, reported.Report)
}

// finish answers the call if it is held, and follows it to its end.
func (e *errand) finish(ctx context.Context) error {
	if e.call == nil {
		return nil
	}
	if e.plan.late {
		loop.Sleep(ctx, time.Until(e.call.ExpiresAt)-20*time.Millisecond)
	}
	var answering errgroup.Group
	e.notes.Answers = make([]check.Answer, len(e.plan.acts))
	for i, act := range e.plan.acts {
		e.notes.Answers[i] = check.Answer{Act: act, At: time.Now()}
		answering.Go(func() error { return e.answer(ctx, &e.notes.Answers[i]) })
	}
	if err := answering.Wait(); err != nil {
		return err
	}
	for e.call.Open() {
		switch reported, err := e.site.read(ctx, &e.plan, e.call.ID); {
		case err == nil:
			e.hear(reported)
		case !errors.Is(err, errNoAnswer) || !loop.Sleep(ctx, tryAgain):
			return err
		}
	}
	if e.plan.keyed && (e.plan.repeated || e.call.ID == "") {
		return e.submit(ctx)
	}
	return nil
}

func (e *errand) answer(ctx context.Context, answer *check.Answer) error {
	for {
		err := e.site.act(ctx, &e.plan, e.call, answer.Act)
		if answer.Acknowledged = err == nil; answer.Acknowledged || errors.Is(err, errTooLate) {
			return nil
		}
		answer.Unsure = true
		if !errors.Is(err, errNoAnswer) || !loop.Sleep(ctx, tryAgain) {
			return err
		}
	}
}
