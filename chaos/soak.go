package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/chaos/check"
	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/loop"
)

const (
	soakSamples = 120
	soakAgents  = 32
)

// gauges must stay flat. The collector's next target follows the live heap, without the saw teeth of the heap itself.
var gauges = []string{"go_goroutines", "go_memstats_next_gc_bytes", "go_memstats_sys_bytes"}

// soakCmd is steady load without faults.
type soakCmd struct {
	Cluster  clusterFlags  `embed:""`
	Duration time.Duration `default:"10m" help:"How long the load lasts."`
	Every    time.Duration `default:"100ms" help:"How often an errand begins."`
}

func (s *soakCmd) Run(ctx context.Context) error {
	var growth error
	err := onCluster(ctx, s.Cluster, func(c *cluster) error {
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error {
			pace, end := time.NewTicker(s.Every), time.Now().Add(s.Duration)
			defer pace.Stop()
			l := &load{site: c.site, seed: 1, troubles: usualTroubles}
			return l.run(ctx, soakAgents, func() bool { return (<-pace.C).Before(end) })
		})
		samples := make([]map[string][]float64, len(c.doors))
		for i, door := range c.doors {
			group.Go(func() (err error) { samples[i], err = s.watch(ctx, door); return err })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for i, replica := range c.replicas {
			for _, gauge := range gauges {
				early, late, err := check.Flat(samples[i][gauge])
				fmt.Printf("%s  %-28s %12.0f in the second quarter, %12.0f in the last\n", replica.name, gauge, early, late)
				if err != nil {
					growth = errors.Join(growth, fmt.Errorf("%s of %s: %w", gauge, replica.name, err))
				}
			}
		}
		return nil
	})
	return errors.Join(err, growth)
}

// watch samples one replica's gauges for the length of the run.
func (s *soakCmd) watch(ctx context.Context, door string) (map[string][]float64, error) {
	samples := map[string][]float64{}
	for end := time.Now().Add(s.Duration); loop.Sleep(ctx, s.Duration/soakSamples) && time.Now().Before(end); {
		reply, err := driver.NewClient(door, "").Send(ctx, http.MethodGet, "/metrics", nil)
		if err != nil {
			return nil, err
		}
		for _, gauge := range gauges {
			line := regexp.MustCompile(`(?m)^` + gauge + ` (\S+)$`).FindSubmatch(reply.Body)
			if line == nil {
				return nil, fmt.Errorf("/metrics has no %s", gauge)
			}
			value, err := strconv.ParseFloat(string(line[1]), 64)
			if err != nil {
				return nil, err
			}
			samples[gauge] = append(samples[gauge], value)
		}
	}
	return samples, ctx.Err()
}
