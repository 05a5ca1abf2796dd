package main

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// start measures a restart on the data that the other rows left, and the memory held afterwards.
func (r *rig) start(ctx context.Context) error {
	got, err := r.sample(ctx, r.restart, r.residentMegabytes)
	if err != nil {
		return err
	}
	fmt.Printf(rowFormat, "Start to ready on an existing data directory", figure(got[0], " s"), "", "", "", "")
	fmt.Printf(rowFormat, "Resident memory once idle, without PostgreSQL", figure(got[1], " MB"), "", "", "", "")
	return nil
}

func (r *rig) restart(ctx context.Context) (float64, error) {
	if err := r.holdpoint.Stop(); err != nil {
		return 0, err
	}
	began := time.Now()
	err := r.holdpoint.Serve(ctx)
	return time.Since(began).Seconds(), err
}

func (r *rig) residentMegabytes(ctx context.Context) (float64, error) {
	time.Sleep(r.Duration)
	output, err := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(r.holdpoint.Pid())).Output()
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	return kibibytes * 1024 / 1e6, err
}
