package script

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	workerVariable = "HOLDPOINT_SCRIPT_WORKER"

	// outOfMemory is also how the Go runtime words it.
	outOfMemory = "out of memory"

	maxNativeStack = 16 << 20
)

// The child takes over during initialisation, so that it works in every binary that can start one,
// and skips the start-up of the packages that come later.
func init() {
	if os.Getenv(workerVariable) != "" {
		work()
		os.Exit(0)
	}
}

// link is the child's connection to the server.
type link struct{ orders chan *order }

func (link) send(r *report) {
	if writeLine(os.Stdout, r) != nil {
		os.Exit(1)
	}
}

// listen ends the process when the server goes away, whatever the script is doing.
func (l link) listen() {
	dec := jsontext.NewDecoder(os.Stdin)
	for {
		next := new(order)
		if json.UnmarshalDecode(dec, next) != nil {
			os.Exit(1)
		}
		l.orders <- next
	}
}

func work() {
	l := link{orders: make(chan *order, 1)}
	go l.listen()
	e := newEngine(l)
	<-l.orders
	l.send(&report{})

	job := <-l.orders
	debug.SetMaxStack(maxNativeStack)
	debug.SetMemoryLimit(job.Memory * 3 / 4)
	confine(job.Memory)
	go watchMemory(job.Memory)
	l.send(e.run(job))
}

// watchMemory ends the process once the runtime holds more than the limit.
func watchMemory(limit int64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(limit) { //nolint:gosec // The limit is positive.
			_, _ = os.Stderr.WriteString(outOfMemory)
			os.Exit(1)
		}
	}
}
