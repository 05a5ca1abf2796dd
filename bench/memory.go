package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

// memory measures what Holdpoint allocates for a call, for each byte of its arguments, which come back as its result.
// Resident memory would mostly show when the collector last ran.
func (r *rig) memory(ctx context.Context) error {
	printHeading("Bytes allocated for each byte of arguments; linear is about 1")
	for _, tool := range []struct{ name, words string }{{"echo", ""}, {"redacted", " with redact"}} {
		gauges := make([]gauge, len(sizes))
		for i, size := range sizes {
			call, err := r.mcpCall(ctx, tool.name, size.bytes)
			if err != nil {
				return err
			}
			gauges[i] = r.allocated(call, size.bytes)
		}
		got, err := r.sample(ctx, gauges...)
		if err != nil {
			return err
		}
		for i := 1; i < len(sizes); i++ {
			printRow("Memory, "+sizes[i].name+" each way"+tool.words, " B", got[i], sizes[i-1].name, got[i-1])
		}
	}
	return nil
}

func (r *rig) allocated(call work, size int) gauge {
	const total = "go_memstats_alloc_bytes_total"
	return func(ctx context.Context) (float64, error) {
		before, err := metric(ctx, r.holdpoint, total)
		if err != nil {
			return 0, err
		}
		calls, _, err := drive(ctx, 1, r.Duration/8, call)
		if err != nil {
			return 0, err
		}
		after, err := metric(ctx, r.holdpoint, total)
		return (after - before) / float64(len(calls)*size), err
	}
}

func metric(ctx context.Context, h *driver.Holdpoint, name string) (float64, error) {
	reply, err := driver.Client{URL: h.URL, Header: http.Header{}}.Send(ctx, http.MethodGet, "/metrics", nil)
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(reply.Body)
	if match == nil {
		return 0, fmt.Errorf("/metrics lacks %s", name)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}
