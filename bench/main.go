// Command bench measures the real holdpoint binary, on its default settings.
//
// Each row is a ratio to a reference that takes turns with it in the same run,
// and is the median of several rounds. Every reply is checked, and a wrong one
// ends the run. The load, the upstream, the baseline and Holdpoint are separate
// processes on loopback.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type measureCmd struct {
	Holdpoint string        `default:"bin/holdpoint" type:"existingfile" help:"The binary to measure."`
	Rounds    int           `default:"3" help:"How many times to measure each row."`
	Duration  time.Duration `default:"2s" help:"How long one measurement lasts."`
	Clients   int           `default:"32" help:"How many clients call at once."`
	Only      []string      `default:"calls,mixes,sizes,holds,waiting,memory,start,replica,tools,inbox,activity,inputs,pages" enum:"calls,mixes,sizes,holds,waiting,memory,start,replica,tools,inbox,activity,inputs,pages" help:"Which groups of rows to measure."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var cli struct {
		Measure  measureCmd  `cmd:"" default:"withargs" help:"Print the figures."`
		Upstream upstreamCmd `cmd:"" hidden:""`
		Proxy    proxyCmd    `cmd:"" hidden:""`
		Floor    floorCmd    `cmd:"" hidden:""`
		Wide     wideCmd     `cmd:"" hidden:""`
		Baseline baselineCmd `cmd:"" hidden:""`
	}
	command := kong.Parse(&cli, kong.BindTo(ctx, (*context.Context)(nil)))
	command.FatalIfErrorf(command.Run())
}

func (m *measureCmd) Validate() error {
	if m.Rounds < 1 || m.Clients < 1 || m.Duration <= 0 {
		return errors.New("--rounds, --clients and --duration must be above zero")
	}
	return nil
}

func (m *measureCmd) Run(ctx context.Context) error {
	began := time.Now()
	r := &rig{measureCmd: m}
	defer r.close()
	if err := r.open(ctx); err != nil {
		return err
	}
	fmt.Printf("%d cores, %s/%s; median of %d rounds of %s; %d rules; journal committed before each call\n\n",
		runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, m.Rounds, m.Duration, ruleCount)
	fmt.Printf(rowFormat, "", "Holdpoint", "Reference", "", "Ratio", "Range")

	for _, group := range []struct {
		name    string
		measure func(context.Context) error
	}{
		{"calls", r.calls}, {"mixes", r.mixes}, {"sizes", r.sizes}, {"holds", r.holds}, {"waiting", r.waiting}, {"memory", r.memory},
		{"start", r.start}, {"replica", r.replica},
		// These share two more installations, which would disturb the rows above.
		{"tools", r.tools}, {"inbox", r.inbox}, {"activity", r.activity}, {"inputs", r.inputs}, {"pages", r.pages},
	} {
		if !slices.Contains(m.Only, group.name) {
			continue
		}
		if err := group.measure(ctx); err != nil {
			return fmt.Errorf("%s: %w", group.name, err)
		}
	}
	printHeading("Took %s.", time.Since(began).Round(time.Second))
	return nil
}
