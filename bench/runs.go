package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

const (
	// The sizes of the small loops. The large ones are growth times that.
	plainItems   = 5
	pausingItems = 20

	itemsPerRound = 5
	runWait       = "?wait=2m"
)

// run is a workflow run as the public API reports it.
type run struct {
	ID      string         `json:"id"`
	Status  string         `json:"status"`
	Message string         `json:"message"`
	Output  jsontext.Value `json:"output"`
}

func (s *site) startRun(ctx context.Context, workflow, query, input string) (run, error) {
	return driver.Fetch[run](ctx, s.agent, http.MethodPost, "/v1/workflows/"+workflow+"/runs"+query, `{"input":`+input+`}`, http.StatusCreated)
}

// succeeded wants a run that has ended well, with so many results in its output.
func (r run) succeeded(results int) error {
	if got := bytes.Count(r.Output, []byte(marker)); r.Status != "succeeded" || got != results {
		return fmt.Errorf("a run is %s with %d results, want %d: %s", r.Status, got, results, r.Message)
	}
	return nil
}

func (s *site) wholeRun(workflow, input string, results int) work {
	return func(ctx context.Context) error {
		ended, err := s.startRun(ctx, workflow, runWait, input)
		return cmp.Or(err, ended.succeeded(results))
	}
}

func (s *site) oneStep(arguments string) work { return s.wholeRun("once", arguments, 1) }

// itemsOf returns the input of a loop, whose last items are held.
func itemsOf(plain, held int) string {
	item := arguments(smallArguments) + ","
	list := strings.Repeat(item, plain) + strings.Repeat(strings.Replace(item, `"amount":`, `"amount":-`, 1), held)
	return `{"items":[` + strings.TrimSuffix(list, ",") + `]}`
}

// loops measures a loop that never waits, from start to end, and one whose items are held, from item to item.
func (r *rig) loops(ctx context.Context, s *site) error {
	loop := func(count int) gauge { return r.brief(s.wholeRun("each", itemsOf(count, 0), count)) }
	if err := r.contrast(ctx, fmt.Sprintf("Workflow loop of %d calls", plainItems*growth), loop(plainItems*growth), "1/100", loop(plainItems)); err != nil {
		return err
	}
	held := (r.Rounds+1)*itemsPerRound + 1
	long, short := &pausedLoop{site: s, before: pausingItems * growth, held: held}, &pausedLoop{site: s, before: pausingItems, held: held}
	if err := errors.Join(long.start(ctx), short.start(ctx)); err != nil {
		return err
	}
	if err := r.contrast(ctx, fmt.Sprintf("A held item to the next, after %d items", long.before), long.nextItems, "1/100", short.nextItems); err != nil {
		return err
	}
	return errors.Join(long.finish(ctx), short.finish(ctx))
}

// pausedLoop is a run that has done some items, and waits at each of the rest.
type pausedLoop struct {
	*site
	before, held  int
	runID, gateID string
}

func (l *pausedLoop) start(ctx context.Context) error {
	started, err := l.startRun(ctx, "each", "", itemsOf(l.before, l.held))
	if l.runID = started.ID; err != nil {
		return err
	}
	return l.awaitGate(ctx, 100*time.Millisecond)
}

func (l *pausedLoop) awaitGate(ctx context.Context, pause time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	type gate struct {
		ID    string `json:"id"`
		RunID string `json:"run_id"`
	}
	for ; ; time.Sleep(pause) {
		// The two loops' gates are the newest.
		pending, err := driver.Fetch[items[gate]](ctx, l.admin.api, http.MethodGet, "/v1/gates/pending?limit=2", "", http.StatusOK)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(pending.Items, func(g gate) bool { return g.RunID == l.runID }); i >= 0 {
			l.gateID = pending.Items[i].ID
			return nil
		}
	}
}

// nextItems measures from an item's approval until the next one is in the inbox, in milliseconds.
func (l *pausedLoop) nextItems(ctx context.Context) (float64, error) {
	took := make([]float64, itemsPerRound)
	for i := range took {
		time.Sleep(thinkingTime)
		began := time.Now()
		if err := l.admin.api.Approve(ctx, l.gateID); err != nil {
			return 0, err
		}
		if err := l.awaitGate(ctx, 3*time.Millisecond); err != nil {
			return 0, err
		}
		took[i] = 1000 * time.Since(began).Seconds()
	}
	return median(took), nil
}

func (l *pausedLoop) finish(ctx context.Context) error {
	if err := l.admin.api.Approve(ctx, l.gateID); err != nil {
		return err
	}
	ended, err := driver.Fetch[run](ctx, l.agent, http.MethodGet, "/v1/runs/"+l.runID+runWait, "", http.StatusOK)
	return cmp.Or(err, ended.succeeded(l.before+l.held))
}
