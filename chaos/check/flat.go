package check

import (
	"fmt"
	"slices"
)

const (
	// allowedGrowth is how far a figure's median may rise in a flat run.
	allowedGrowth = 0.10
	fewestSamples = 12
)

// Flat compares the last quarter of evenly spaced samples with the second; the first is the warm-up.
// It returns both medians, and an error if the figure grew.
func Flat(samples []float64) (early, late float64, err error) {
	if len(samples) < fewestSamples {
		return 0, 0, fmt.Errorf("%d samples are too few to judge", len(samples))
	}
	quarter := len(samples) / 4
	early, late = median(samples[quarter:2*quarter]), median(samples[len(samples)-quarter:])
	if late > early*(1+allowedGrowth) {
		err = fmt.Errorf("it grew from %.0f to %.0f", early, late)
	}
	return early, late, err
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }
