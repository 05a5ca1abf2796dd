package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// work is one unit of load. It fails unless the reply is the right one.
type work func(context.Context) error

// gauge takes one measurement.
type gauge func(context.Context) (float64, error)

// drive has clients repeat work for a while, each starting again as soon as it
// has an answer. It returns the seconds that each unit took, and that all took.
func drive(ctx context.Context, clients int, length time.Duration, unit work) (each []float64, total float64, err error) {
	group, ctx := errgroup.WithContext(ctx)
	byClient := make([][]float64, clients)
	began := time.Now()
	for i := range clients {
		group.Go(func() error {
			for last := time.Now(); ; {
				if err := unit(ctx); err != nil {
					return err
				}
				now := time.Now()
				byClient[i] = append(byClient[i], now.Sub(last).Seconds())
				if last = now; now.Sub(began) >= length {
					return nil
				}
			}
		})
	}
	err = group.Wait()
	return slices.Concat(byClient...), time.Since(began).Seconds(), err
}

// rate measures units a second with all clients.
func (r *rig) rate(unit work) gauge {
	return func(ctx context.Context) (float64, error) {
		each, total, err := drive(ctx, r.Clients, r.Duration, unit)
		return float64(len(each)) / total, err
	}
}

// latency measures one client's median, in milliseconds.
func (r *rig) latency(unit work) gauge { return medianOver(r.Duration/3, unit) }

// brief is latency for the many rows that look for growth, which shows in a few requests.
func (r *rig) brief(unit work) gauge { return medianOver(r.Duration/20, unit) }

func medianOver(length time.Duration, unit work) gauge {
	return func(ctx context.Context) (float64, error) {
		each, _, err := drive(ctx, 1, length, unit)
		if err != nil {
			return 0, err
		}
		return 1000 * median(each), nil
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// sample has the gauges take turns, after one round that only warms up, and
// returns each gauge's readings.
func (r *rig) sample(ctx context.Context, gauges ...gauge) ([][]float64, error) {
	readings := make([][]float64, len(gauges))
	for round := range r.Rounds + 1 {
		for i, measure := range gauges {
			reading, err := measure(ctx)
			if err != nil {
				return nil, err
			}
			if round > 0 {
				readings[i] = append(readings[i], reading)
			}
		}
	}
	return readings, nil
}

// contrast samples two times in milliseconds, and prints their row.
func (r *rig) contrast(ctx context.Context, name string, ours gauge, against string, theirs gauge) error {
	got, err := r.sample(ctx, ours, theirs)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	printRow(name, " ms", got[0], against, got[1])
	return nil
}

const rowFormat = "%-46s %14s %14s %-10s %6s  %s\n"

func printHeading(format string, args ...any) { fmt.Printf("\n"+format+"\n", args...) }

// printFigure prints a median that has no reference.
func printFigure(name, unit string, readings []float64) {
	fmt.Printf(rowFormat, name, figure(readings, unit), "", "", "", "")
}

// printRow prints the medians, and the median and range of each round's own ratio.
func printRow(name, unit string, ours []float64, against string, theirs []float64) {
	ratios := make([]float64, len(ours))
	for i := range ours {
		ratios[i] = ours[i] / theirs[i]
	}
	fmt.Printf(rowFormat, name, figure(ours, unit), figure(theirs, unit), against,
		fmt.Sprintf("%.2f", median(ratios)), fmt.Sprintf("%.2f-%.2f", slices.Min(ratios), slices.Max(ratios)))
}

func figure(readings []float64, unit string) string {
	value := median(readings)
	if value >= 100 {
		return fmt.Sprintf("%.0f%s", value, unit)
	}
	return fmt.Sprintf("%.3g%s", value, unit)
}
