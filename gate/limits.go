package gate

import (
	"cmp"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/holdpoint/holdpoint/internal/fault"
)

const (
	defaultCallsPerSecond = 50000
	defaultCallsPerSource = 2048
)

// Limits bound the load on one replica. Its zero fields are the defaults.
type Limits struct {
	CallsPerSecond int `group:"Limits" name:"max-calls-per-second" placeholder:"50000" help:"How many calls one key may make in a second, on each replica."`
	CallsPerSource int `group:"Limits" name:"max-calls-per-source" placeholder:"2048" help:"How many calls may be in flight to one source, on each replica."`
}

// limiter counts what each key asks for and what each source is doing.
type limiter struct {
	Limits
	keys    sync.Map // key id to *rate.Limiter
	sources sync.Map // source id to *atomic.Int64
}

func (l *limiter) takeCall(keyID string) error {
	limit := cmp.Or(l.CallsPerSecond, defaultCallsPerSecond)
	if entry(&l.keys, keyID, func() *rate.Limiter { return rate.NewLimiter(rate.Limit(limit), limit) }).Allow() {
		return nil
	}
	return fault.New(fault.TooMany, "too_many_calls", "This key is making more than %d calls a second. The tool was not called.", limit)
}

// enter takes a place among the calls in flight to the admission's source, so that a source that hangs
// cannot use up the replica. The place comes before the claim: a call that finds none can be tried again.
func (l *limiter) enter(a *admission) (leave func(), err error) {
	limit := cmp.Or(l.CallsPerSource, defaultCallsPerSource)
	inFlight := entry(&l.sources, a.tool.Source.ID, func() *atomic.Int64 { return new(atomic.Int64) })
	if inFlight.Add(1) > int64(limit) {
		inFlight.Add(-1)
		return nil, fault.New(fault.TooMany, "source_busy", "Source %s already has %d calls in flight. The tool was not called.", a.row.Source, limit)
	}
	return func() { inFlight.Add(-1) }, nil
}

// inFlight counts the calls that hold a place, at any source.
func (l *limiter) inFlight() (calls int64) {
	for _, count := range l.sources.Range {
		calls += count.(*atomic.Int64).Load()
	}
	return calls
}

func entry[T any](m *sync.Map, key string, create func() *T) *T {
	value, ok := m.Load(key)
	if !ok {
		value, _ = m.LoadOrStore(key, create())
	}
	return value.(*T)
}
