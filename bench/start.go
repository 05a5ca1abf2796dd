package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/embedded/temporal"
)

// start measures a restart on the data that the other rows left, and the memory held afterwards.
func (r *rig) start(ctx context.Context) error {
	printHeading("Start and idle memory, PostgreSQL's apart")
	return r.restarts(ctx, "embedded Temporal", r.holdpoint)
}

// replica is start for a Holdpoint on an outside PostgreSQL and Temporal.
func (r *rig) replica(ctx context.Context) error {
	defer r.stopDownTo(len(r.stops))
	url, err := r.database(ctx, "replica")
	if err != nil {
		return err
	}
	server, err := temporal.Start(ctx, url)
	if err != nil {
		return err
	}
	r.stops = append(r.stops, server.Stop)
	flags := []string{"--database-url", url, "--temporal-address", server.Address, "--temporal-namespace", temporal.Namespace}
	h, err := r.install(ctx, "replica", r.configuration(), flags...)
	if err != nil {
		return err
	}
	// As on a machine of its own. Linux does not take back pages of a binary that another process is running.
	binary, err := os.ReadFile(h.Binary)
	if err != nil {
		return err
	}
	h.Binary = filepath.Join(h.Home, "holdpoint")
	if err := renameio.WriteFile(h.Binary, binary, 0o700); err != nil {
		return err
	}
	return r.restarts(ctx, "outside Temporal", h, flags...)
}

func (r *rig) restarts(ctx context.Context, with string, h *driver.Holdpoint, flags ...string) error {
	got, err := r.sample(ctx,
		func(ctx context.Context) (float64, error) {
			if err := h.Stop(); err != nil {
				return 0, err
			}
			began := time.Now()
			err := h.Serve(ctx, flags...)
			return time.Since(began).Seconds(), err
		},
		func(ctx context.Context) (float64, error) {
			time.Sleep(r.Duration)
			output, err := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(h.Pid())).Output()
			if err != nil {
				return 0, err
			}
			return megabytes(string(output))
		})
	if err != nil {
		return err
	}
	printFigure("Start to ready, "+with, " s", got[0])
	printFigure("Resident memory, "+with, " MB", got[1])

	// Only Linux tells the process's own memory from the pages of the binary, which the system shares and can drop.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", h.Pid()))
	if match := regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status); match != nil {
		own, err := megabytes(string(match[1]))
		printFigure("  of which not pages of the binary", " MB", []float64{own})
		return err
	}
	return nil
}

func megabytes(kibibytes string) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSpace(kibibytes), 64)
	return value * 1024 / 1e6, err
}
