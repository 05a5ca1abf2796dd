package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/chaos/check"
	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/loop"
)

const (
	settlePatience = 2 * time.Minute
	readers        = 16
)

// settle collects Holdpoint's side of the evidence, once the faults have healed and the agents have stopped.
func (s *site) settle(ctx context.Context) (err error) {
	for deadline := time.Now().Add(settlePatience); ; {
		err = s.listCalls(ctx)
		if quiet := err == nil && !slices.ContainsFunc(s.evidence.Calls, check.Report.Open) && !s.spooling(); quiet ||
			time.Now().After(deadline) || !loop.Sleep(ctx, time.Second) {
			break
		}
	}
	if err != nil {
		return err
	}
	if s.evidence.Journal, err = listAll[check.Event](ctx, s, s.token, "/v1/journal"); err != nil {
		return err
	}
	for i, door := range s.doors {
		reply, err := driver.NewClient(door, "").Send(ctx, http.MethodGet, "/metrics", nil)
		if err != nil {
			return err
		}
		s.evidence.Texts[fmt.Sprintf("the metrics of replica %d", i+1)] = reply.Body
	}
	verified, err := s.installed[0].Run(ctx, "", "journal", "verify")
	fmt.Println("\njournal verify:", verified)
	return err
}

// listCalls reads every stored call. It withdraws those that wait without their agent's knowledge, which a
// request without a key leaves when it arrives after the agent has given it up and asked again.
func (s *site) listCalls(ctx context.Context) error {
	known := map[string]*check.Errand{}
	for _, errand := range s.evidence.Errands {
		if len(errand.Told) > 0 {
			known[errand.Told[0].ID] = errand
		}
	}
	s.evidence.Calls = nil
	for _, key := range s.keys {
		calls, err := listAll[check.Report](ctx, s, key, "/v1/calls")
		if err != nil {
			return err
		}
		s.evidence.Calls = append(s.evidence.Calls, calls...)
		var reading errgroup.Group
		reading.SetLimit(readers)
		for _, listed := range calls {
			reading.Go(func() error { return s.revisit(ctx, key, listed, known[listed.ID]) })
		}
		if err := reading.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// revisit reads a call once more, to show that its end and its result were kept.
func (s *site) revisit(ctx context.Context, key string, listed check.Report, errand *check.Errand) error {
	if errand == nil {
		if listed.Status != "pending" {
			return nil
		}
		return exchange(ctx, s.client(key), http.MethodPost, "/v1/calls/"+listed.ID+"/cancel", "", &struct{}{})
	}
	reported, err := overREST(ctx, s.client(key), http.MethodGet, "/v1/calls/"+listed.ID, "")
	if err == nil {
		errand.Told = append(errand.Told, reported.Report)
	}
	return err
}

// spooling reports whether a replica still has journal events on its disk.
func (s *site) spooling() bool {
	for _, h := range s.installed {
		if files, _ := os.ReadDir(filepath.Join(h.DataDir(), "spool")); len(files) > 0 {
			return true
		}
	}
	return false
}

func listAll[T any](ctx context.Context, s *site, credential, path string) (all []T, err error) {
	for cursor, failures := "", 0; ; {
		var page struct {
			Items []T    `json:"items"`
			Next  string `json:"next"`
		}
		err := exchange(ctx, s.client(credential), http.MethodGet, path+"?limit=500&cursor="+cursor, "", &page)
		if failures++; errors.Is(err, errNoAnswer) && failures < 10 && loop.Sleep(ctx, tryAgain) {
			continue
		}
		if all = append(all, page.Items...); err != nil || page.Next == "" {
			return all, err
		}
		cursor, failures = page.Next, 0
	}
}
