package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/chaos/check"
	"github.com/holdpoint/holdpoint/e2e/driver"
)

// upgradeCmd has an earlier commit write a data directory, and the present binary finish what waits in it.
type upgradeCmd struct {
	From      string `arg:"" help:"The earlier commit, or a binary built from it."`
	Holdpoint string `default:"bin/holdpoint" type:"existingfile" help:"The binary to upgrade to."`
	Errands   int    `default:"60" help:"How many errands the earlier commit begins."`
}

func (u *upgradeCmd) Run(ctx context.Context) error {
	if file, err := os.Stat(u.From); err == nil && file.Mode().IsRegular() {
		earlier, err := filepath.Abs(u.From)
		if err != nil {
			return err
		}
		return onSite(ctx, func(s *site) error { return u.trial(ctx, s, earlier) })
	}
	tree, err := os.MkdirTemp("", "holdpoint-earlier-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tree)
	archive, earlier := filepath.Join(tree, "source.tar"), filepath.Join(tree, "earlier")
	if err := execute(ctx, ".", "git", "archive", "--output", archive, "--end-of-options", u.From); err != nil {
		return err
	}
	if err := execute(ctx, tree, "tar", "-xf", archive); err != nil {
		return err
	}
	if err := build(ctx, tree, earlier); err != nil {
		return err
	}
	return onSite(ctx, func(s *site) error { return u.trial(ctx, s, earlier) })
}

func (u *upgradeCmd) trial(ctx context.Context, s *site, earlier string) error {
	h := &driver.Holdpoint{Binary: earlier, Home: s.dir}
	// during runs work while one binary serves the data directory.
	during := func(name string, work func() error) error {
		if err := h.Serve(ctx); err != nil {
			return err
		}
		s.installed, s.doors = []*driver.Holdpoint{h}, []string{h.URL}
		err := errors.Join(work(), h.Stop())
		s.keep(name, []byte(h.Output()))
		return err
	}

	var waiting []*errand
	err := during("earlier", func() (err error) {
		if err = s.configure(ctx, s.upstream.target().String()); err == nil {
			waiting, err = u.begin(ctx, s)
		}
		return err
	})
	if err != nil {
		return err
	}
	if len(waiting) == 0 {
		return errors.New("no call was left pending")
	}
	fmt.Printf("%s left %d calls pending\n", u.From, len(waiting))

	h.Binary, h.URL = u.Holdpoint, ""
	return during("present", func() error {
		ctx, cancel := context.WithTimeout(ctx, errandPatience)
		defer cancel()
		var finishing errgroup.Group
		for _, e := range waiting {
			finishing.Go(func() error { return e.finish(ctx) })
		}
		if err := finishing.Wait(); err != nil {
			return err
		}
		return s.settle(ctx)
	})
}

// begin returns the errands that it leaves pending. It then takes as many to their end, by when the workflows
// of the first have begun their histories.
func (u *upgradeCmd) begin(ctx context.Context, s *site) (waiting []*errand, err error) {
	var others errgroup.Group
	for n := range 2 * u.Errands {
		e := s.newErrand(newPlan(1, n+1, []weighted[trouble]{{1, none}}))
		if n >= u.Errands || e.plan.verdict != check.Hold {
			others.Go(func() error { return e.run(ctx) })
			continue
		}
		waiting, err = append(waiting, e), errors.Join(err, e.begin(ctx))
	}
	return waiting, errors.Join(err, others.Wait())
}
